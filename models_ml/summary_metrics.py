"""Copy each new run's pooled results from the marts to MLflow."""

from collections.abc import Sequence

from models_ml.tracking import Tracker
from warehouse.study import Study

_OWN_DEVELOPMENT_RESULTS = """
    with results as (
        unpivot (
            select run_id, cohort, c_index, c_low, c_high, c_diff, logrank_p
            from model_comparison where endpoint = trained_on
        ) on columns(* exclude (run_id, cohort))
        union all
        select run_id, cohort, level || '_' || name, value
        from (unpivot classification_metrics on accuracy, f1, mcc, auroc)
    )
    select name, value from results
    where run_id = ? and cohort = ?
"""


def log_summary_metrics(study: Study, run_ids: Sequence[str]) -> None:
    """For the first development cohort."""
    cohort = next(entry.cohort for entry in study.config.clinical if entry.role == "development")
    tracker = Tracker(study)
    with study.connect() as connection:
        for run_id in run_ids:
            tracker.log_metrics(run_id, dict(connection.execute(_OWN_DEVELOPMENT_RESULTS, [run_id, cohort]).fetchall()))
