"""An ImmunoScore's two ways of splitting a cohort, and how well a scan tells a high ImmunoScore from a low one."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

from warehouse.statistics.classification import plain_roc
from warehouse.statistics.cox import contrast
from warehouse.statistics.delong import plain_auc
from warehouse.statistics.evaluations import FEWEST_EVENTS, Row, tabulate
from warehouse.statistics.horizons import thinned
from warehouse.statistics.log_rank import logrank_p
from warehouse.statistics.resampling import bounds
from warehouse.tables import INTEGER, NUMBER, TEXT


def splits(patients: pd.DataFrame) -> pa.Table:
    """High against low: at the frozen cut-off, and at the median of the cohort's own risks."""
    schema = {"cut_off": TEXT} | dict.fromkeys(["n", "events", "n_high"], INTEGER)
    schema |= dict.fromkeys(["hazard_ratio", "hr_low", "hr_high", "logrank_p"], NUMBER)
    return tabulate(patients, _splits, schema | {"note": TEXT})


def label_roc(patients: pd.DataFrame) -> pa.Table:
    """Of `risk` for `immunoscore_group`, among those who have one."""
    numbers = dict.fromkeys([*bounds("auc"), "false_positive_rate", "true_positive_rate"], NUMBER)
    return tabulate(patients, _roc, {"n_high": INTEGER, "n_low": INTEGER} | numbers | {"note": TEXT})


def _splits(patients: pd.DataFrame) -> Iterator[Row]:
    risk = patients["risk"]
    # Those who tie at the median go to whichever side leaves the groups nearer to halves.
    own = min(risk > risk.median(), risk >= risk.median(), key=lambda is_high: abs(is_high.sum() - len(risk) / 2))
    for name, is_high in {"training median": patients["risk_group"] == "high", "cohort median": own}.items():
        p = logrank_p(patients, is_high.astype("category"))
        yield {"cut_off": name, "n_high": is_high.sum(), "logrank_p": p} | contrast(patients, is_high)


def _roc(patients: pd.DataFrame) -> Iterator[Row]:
    labelled = patients.dropna(subset="immunoscore_group")
    risk, is_high = labelled["risk"].to_numpy(float), labelled["immunoscore_group"].eq("high").to_numpy(bool)
    row: Row = {"n_high": is_high.sum(), "n_low": (~is_high).sum()}
    if not (fewest := min(row.values())):
        yield row | {"note": "all patients are in one group" if len(risk) else "no patient has an ImmunoScore"}
        return
    row |= zip(bounds("auc"), plain_auc(risk, is_high), strict=True)
    if not np.ptp(risk):
        row |= {"auc_low": np.nan, "auc_high": np.nan, "note": "every patient has the same risk"}
    elif fewest < FEWEST_EVENTS:
        row["note"] = f"too few patients in one group to rely on ({fewest})"
    yield from (row | point for point in thinned(*plain_roc(is_high, risk)))
