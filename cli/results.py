"""The results of the current runs, as the terminal and the report list them."""

from typing import Any

import duckdb

from warehouse.study import Study


def rows(connection: duckdb.DuckDBPyConnection, query: str) -> list[dict[str, Any]]:
    result = connection.sql(query)
    return [dict(zip(result.columns, row, strict=True)) for row in result.fetchall()]


def all_endpoints(study: Study) -> list[str]:
    """In the order of study.yml, with those that only an external cohort has."""
    return list(dict.fromkeys(name for cohort in study.config.clinical for name in cohort.endpoints))


def results(connection: duckdb.DuckDBPyConnection, study: Study) -> list[dict[str, Any]]:
    """model_comparison, by endpoint and cohort in the order of study.yml, with stage first."""
    found = rows(
        connection,
        """
        select model_comparison.*, plugin, scheme, is_first_fold_only, folds,
            (
                select count(fold) from run_folds as own
                where own.run_id = runs.run_id and own.note like '%empty model%'
            ) as empty_folds,
            run_id in (select run_id from staging.stg_runs where json_exists(inputs, 'covariates')) as has_covariates,
            run_id in (select run_id from run_folds where is_fitted)
            or count(*) over (partition by runs.model, model_comparison.endpoint, cohort) > 1 as is_of_one_endpoint
        from model_comparison join runs using (run_id)
        join (select distinct cohort, cohort_order from patients) using (cohort)
        order by cohort_order, plugin != 'stage', finished_at_utc
        """,
    )
    for row in found:
        is_own = not row.pop("is_of_one_endpoint") or row["trained_on"] == row["endpoint"]
        row["model"] += "" if is_own else f" (trained on {row['trained_on']})"
        row["model"] += " (first fold only)" if row["is_first_fold_only"] else ""
    return sorted(found, key=lambda row: all_endpoints(study).index(row["endpoint"]))
