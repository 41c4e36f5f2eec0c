"""Whether a score adds to stage: the likelihood-ratio test of adding it to a Cox model of stage."""

import numpy as np
import pandas as pd

from warehouse.statistics.cox import fit_cox, likelihood_ratio_p
from warehouse.statistics.evaluations import Row, few_events, stage_covariates


def added_to_stage(patients: pd.DataFrame) -> Row:
    """`note` says why there is no test."""
    stage = stage_covariates(patients)
    if stage.columns.empty:
        return {"note": "there is no stage to compare with"}
    if patients["risk"].nunique() == 1:
        return {"note": "it gives every patient the same risk"}
    time, event = patients["time_months"], patients["event"]
    both = fit_cox(time, event, stage.assign(risk=patients["risk"]))
    risk = both.terms[-1]
    if note := few_events(both.events):
        return {"note": note}
    if risk.note == "follows from the other covariates":
        return {"note": "its risk follows from stage alone"}
    p = likelihood_ratio_p(fit_cox(time, event, stage), both)
    if risk.note or np.isnan(p):
        return {"note": f"the risk cannot be tested ({risk.note or 'the fit did not converge'})"}
    return {"added_coefficient": risk.coefficient, "added_p": p}
