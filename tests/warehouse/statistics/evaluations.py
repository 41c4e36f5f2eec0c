"""Frames like those that the survival marts are given."""

import numpy as np
import pandas as pd

from warehouse.statistics.evaluations import KEYS, with_covariates
from warehouse.statistics.pairwise import pairwise_comparison

DEFAULTS = dict.fromkeys(KEYS, "x") | {"plugin": "model", "resamples": 200, "horizon_months": 36.0}
DEFAULTS |= {"stage_basis": "group", "batch": None, "is_treated": None, "probability": 0.4, "stage_probability": 0.3}
DEFAULTS |= dict.fromkeys(["t_order", "n_order", "m_order", "tnm6"], np.nan)


def evaluation(time, event, risk, stage, covariates=None, **columns):
    """`stage` is 1 to 4, and `covariates` a frame of numbers or text."""
    frame = pd.DataFrame({"time_months": time, "event": event, "risk": risk, "stage_order": stage})
    frame = frame.astype(float).astype({"event": bool})
    frame["patient_id"] = [f"{number:05}" for number in frame.index]
    frame["stage_group"] = frame["tnm3"] = frame["stage_order"].map({1: "I", 2: "II", 3: "III", 4: "IV"})
    frame["tnm2"] = frame["stage_order"].map({1: "I-II", 2: "I-II", 3: "III-IV", 4: "III-IV"})
    frame["stage_risk"] = frame["stage_order"]
    frame["grade"] = frame["risk_group"] = np.where(frame["risk"] > frame["risk"].median(), "high", "low")
    frame = frame.assign(**DEFAULTS | columns)
    if covariates is None:
        return frame
    parts = [
        pd.DataFrame({"patient_id": frame["patient_id"], "covariate": name, "value_text": None, "level_order": np.nan})
        .assign(value_number=np.nan)
        .assign(
            **{"value_text": values, "level_order": values.rank(method="dense")}
            if values.dtype == object
            else {"value_number": values.astype(float)}
        )
        for name, values in covariates.items()
    ]
    return with_covariates(frame, pd.DataFrame([row for part in parts for row in part.to_dict("records")]))


def against_other(patients, horizons):
    """`risk` against `other_risk`. Where either is missing, that model did not score the patient."""
    both = pd.concat([patients, patients.assign(run_id="y", risk=patients["other_risk"])]).dropna(subset="risk")
    pair = pd.DataFrame([dict.fromkeys(KEYS, "x") | {"other_run_id": "y", "other_model": "y"}])
    return pairwise_comparison(pair, both, horizons)
