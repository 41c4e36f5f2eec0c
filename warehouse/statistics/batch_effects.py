"""Whether features and scores differ between batches, and agree between a patient's cores."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import stats

from warehouse.statistics.characteristics import QUARTILES, kruskal_p, quartiles
from warehouse.statistics.concordance import harrell_c
from warehouse.statistics.evaluations import Row, few_events, tabulate
from warehouse.statistics.resampling import bounds
from warehouse.tables import INTEGER, NUMBER, TEXT

_SPREAD = {"batch": TEXT, "n": INTEGER} | dict.fromkeys([*QUARTILES, "kruskal_p"], NUMBER)


def batch_features(values: pd.DataFrame) -> pa.Table:
    return tabulate(values, lambda group: (row for row, _ in _spread(group, "value")), _SPREAD, ["cohort", "feature"])


def batch_scores(patients: pd.DataFrame) -> pa.Table:
    def rows(evaluation: pd.DataFrame) -> Iterator[Row]:
        for row, own in _spread(evaluation, "risk"):
            events = int(own["event"].sum())
            c = harrell_c(*(own[column].to_numpy() for column in ("time_months", "event", "risk")))
            note = "no two patients can be compared" if np.isnan(c) else few_events(events)
            yield row | {"events": events, "c_index": c, "note": note}

    return tabulate(patients, rows, _SPREAD | {"events": INTEGER, "c_index": NUMBER, "note": TEXT})


def core_agreement(images: pd.DataFrame) -> pa.Table:
    """The one-way intraclass correlation, ICC(1), among patients with two or more images."""
    schema = {"patients": INTEGER, "images": INTEGER} | dict.fromkeys(bounds("icc"), NUMBER) | {"note": TEXT}
    return tabulate(images, _agreement, schema, ["kind", "subject"])


def _spread(patients: pd.DataFrame, column: str) -> Iterator[tuple[Row, pd.DataFrame]]:
    p = kruskal_p(patients[column], patients["batch"])
    for batch, own in patients.groupby("batch"):
        yield {"batch": batch, "n": len(own), "kruskal_p": p} | quartiles(own[column]), own


def _agreement(images: pd.DataFrame) -> Iterator[Row]:
    values, by_patient = images["value"], images.groupby("patient_id")["value"]
    sizes = by_patient.size()
    row: Row = {"patients": len(sizes), "images": len(values)}
    freedom = len(sizes) - 1, len(values) - len(sizes)
    within = ((values - by_patient.transform("mean")) ** 2).sum()
    if len(sizes) < 3 or not within:
        yield row | {"note": "too few patients have two images" if within else "a patient's images never differ"}
        return
    f = (((values - values.mean()) ** 2).sum() - within) / freedom[0] / (within / freedom[1])
    ratios = f / np.array([1, *stats.f.ppf([0.975, 0.025], *freedom)])
    typical_size = (len(values) - (sizes**2).sum() / len(values)) / freedom[0]
    yield row | dict(zip(bounds("icc"), (ratios - 1) / (ratios + typical_size - 1), strict=True))
