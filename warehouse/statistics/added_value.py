"""Whether a score adds to stage: a likelihood-ratio test, adjusted for the number of models tried."""

import numpy as np
import pandas as pd
from scipy import stats

from warehouse.statistics.cox import fit_cox
from warehouse.statistics.evaluations import FEWEST_EVENTS, Row, ordered_stages

SIGNIFICANCE = 0.01


def stage_covariates(patients: pd.DataFrame) -> pd.DataFrame:
    """Stage as finely as it is known: each group a level, or else T, N and M as ordered numbers."""
    if patients["stage_basis"].eq("group").any():
        stage = pd.DataFrame({"stage": ordered_stages(patients, "stage_group")}, patients.index)
    else:
        stage = pd.DataFrame({part: patients[f"{part.lower()}_order"].astype(float) for part in "TNM"})
    return stage.dropna(axis="columns", how="all")


def added_to_stage(patients: pd.DataFrame) -> Row:
    """Cox on stage and `risk` against Cox on stage alone. `note` says why there is no test."""
    stage = stage_covariates(patients)
    if stage.columns.empty:
        return {"note": "there is no stage to compare with"}
    time, event = patients["time_months"], patients["event"]
    both = fit_cox(time, event, stage.assign(risk=patients["risk"]))
    risk = both.terms[-1]
    if both.events < FEWEST_EVENTS:
        return {"note": f"too few events to judge ({both.events})"}
    if risk.note:
        return {"note": f"the risk cannot be tested ({risk.note})"}
    alone = fit_cox(time, event, stage)
    if np.isnan(alone.log_likelihood):
        return {"note": "the Cox fit of stage did not converge"}
    p = stats.chi2.sf(2 * (both.log_likelihood - alone.log_likelihood), df=1)
    return {"added_coefficient": risk.coefficient, "added_p": p}


def holm(p: pd.Series) -> pd.Series:
    """Holm's adjustment among the values that are not missing."""
    ascending = p.dropna().sort_values()
    return (ascending * np.arange(len(ascending), 0, -1)).cummax().clip(upper=1).reindex(p.index)
