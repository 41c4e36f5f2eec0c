"""How well a classifier's tiles and patients match their labels, and every model's results fold by fold."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from warehouse.labels import CLASSES
from warehouse.statistics.concordance import harrell_c
from warehouse.statistics.evaluations import KEYS, Row, few_events, tabulate
from warehouse.statistics.horizons import RATES, rates, thinned
from warehouse.tables import INTEGER, NUMBER, TEXT

_KEYS = (*KEYS, "scheme", "level")
_METRICS = dict.fromkeys(["accuracy", "f1", "mcc", "auroc"], NUMBER)


def classification_metrics(classified: pd.DataFrame) -> pa.Table:
    """For two classes, figures are those of `short`; for three, the mean of each class against the rest."""
    schema = {"n": INTEGER} | _METRICS | dict.fromkeys(RATES, NUMBER) | {"note": TEXT}
    return tabulate(classified, lambda group: [{"n": len(group)} | _metrics(group)], schema, _KEYS)


def roc_curves(classified: pd.DataFrame) -> pa.Table:
    schema = {"label": TEXT} | dict.fromkeys(["false_positive_rate", "true_positive_rate", "auroc"], NUMBER)
    return tabulate(classified, _roc, schema, _KEYS)


def fold_metrics(predictions: pd.DataFrame) -> pa.Table:
    def rows(evaluation: pd.DataFrame) -> Iterator[Row]:
        for (repeat, fold), own in evaluation.groupby(["repeat", "fold"]):
            events = int(own["event"].sum())
            row = {"repeat": repeat, "fold": fold, "n": len(own), "events": events, "note": few_events(events)}
            row["c_index"] = harrell_c(*(own[column].to_numpy() for column in ("time_months", "event", "risk")))
            labelled = own.dropna(subset="label").reset_index(drop=True)
            yield row | (_metrics(labelled) if len(labelled) else {})

    schema = dict.fromkeys(["repeat", "fold", "n", "events"], INTEGER) | {"c_index": NUMBER} | _METRICS
    return tabulate(predictions, rows, schema | {"note": TEXT})


def plain_roc(is_case: ArrayLike, risk: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """False and true positive rates."""
    from sklearn.metrics import roc_curve  # Slow to load, and most builds have no new classifier.

    false, true, _ = roc_curve(is_case, risk)
    return false, true


def _targets(classified: pd.DataFrame) -> list[str]:
    return CLASSES["ternary"] if classified["scheme"][0] == "ternary" else ["short"]


def _ranking(classified: pd.DataFrame, name: str) -> pd.Series:
    """Tiles give each class a probability. A classifier of whole patients ranks them by its risk."""
    return classified["risk"] if classified["p_short"].isna().all() else classified[f"p_{name}"]


def _metrics(classified: pd.DataFrame) -> Row:
    from sklearn import metrics

    label, predicted = classified["label"].to_numpy(str), classified["predicted"].to_numpy(str)
    row: Row = {"accuracy": (label == predicted).mean()}
    if absent := [name for name in CLASSES[classified["scheme"][0]] if name not in label]:
        return row | {"note": f"no patient has the label {' or '.join(absent)}"}
    targets = _targets(classified)
    row["f1"] = metrics.f1_score(label, predicted, labels=targets, average="macro", zero_division=0)
    row["auroc"] = np.mean([metrics.roc_auc_score(label == name, _ranking(classified, name)) for name in targets])
    row["mcc"] = metrics.matthews_corrcoef(label, predicted)
    row |= pd.DataFrame([rates(label == name, predicted == name) for name in targets]).mean(skipna=False).to_dict()
    return row | ({"note": f"every prediction is {predicted[0]}"} if len(set(predicted)) == 1 else {})


def _roc(classified: pd.DataFrame) -> Iterator[Row]:
    for name in _targets(classified):
        is_target = classified["label"] == name
        if is_target.nunique() == 2:
            false, true = plain_roc(is_target, _ranking(classified, name))
            about = {"label": name, "auroc": np.trapezoid(true, false)}
            yield from (about | point for point in thinned(false, true))
