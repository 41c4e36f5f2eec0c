"""How well a classifier's tiles and patients match their labels. Only labelled patients count."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn import metrics

from warehouse.labels import CLASSES
from warehouse.statistics.evaluations import KEYS, Row, each_evaluation
from warehouse.tables import INTEGER, NUMBER, TEXT, typed

_KEYS = KEYS | {"scheme": TEXT, "level": TEXT}
_MOST_ROC_POINTS = 500


def classification_metrics(classified: pd.DataFrame) -> pa.Table:
    """For two classes, F1 and AUROC are those of `short`; for three, the mean of each class against the rest."""
    schema = _KEYS | {"n": INTEGER} | dict.fromkeys(["accuracy", "f1", "mcc", "auroc"], NUMBER) | {"note": TEXT}
    return typed(each_evaluation(classified, _metrics, _KEYS), schema)


def roc_curves(classified: pd.DataFrame) -> pa.Table:
    schema = _KEYS | {"label": TEXT} | dict.fromkeys(["false_positive_rate", "true_positive_rate", "auroc"], NUMBER)
    return typed(each_evaluation(classified, _roc, _KEYS), schema)


def _targets(classified: pd.DataFrame) -> list[str]:
    return ["short"] if classified["scheme"][0] == "binary" else list(CLASSES["ternary"])


def _metrics(classified: pd.DataFrame) -> Iterator[Row]:
    label, predicted = classified["label"], classified["predicted"]
    row: Row = {"n": len(classified), "accuracy": (label == predicted).mean()}
    if absent := [name for name in CLASSES[classified["scheme"][0]] if not label.eq(name).any()]:
        yield row | {"note": f"no patient has the label {' or '.join(absent)}"}
        return
    targets = _targets(classified)
    row["f1"] = metrics.f1_score(label, predicted, labels=targets, average="macro", zero_division=0)
    row["auroc"] = np.mean([metrics.roc_auc_score(label == name, classified[f"p_{name}"]) for name in targets])
    row["mcc"] = metrics.matthews_corrcoef(label, predicted)
    if predicted.nunique() == 1:
        row["note"] = f"every prediction is {predicted[0]}"
    yield row


def _roc(classified: pd.DataFrame) -> Iterator[Row]:
    for name in _targets(classified):
        is_target = classified["label"] == name
        if is_target.nunique() < 2:
            continue
        false, true, _ = metrics.roc_curve(is_target, classified[f"p_{name}"])
        about = {"label": name, "auroc": metrics.auc(false, true)}
        for point in np.linspace(0, len(false) - 1, min(len(false), _MOST_ROC_POINTS)).round().astype(int):
            yield about | {"false_positive_rate": false[point], "true_positive_rate": true[point]}
