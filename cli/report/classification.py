"""ROC curves and confusion matrices of the models that classify tiles."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cli.report.page import Part, Result, Section, Sources, label, numbers
from cli.report.style import GRADE_COLOURS, GREY
from warehouse.labels import CLASSES

_LEVELS = {"patient": "Patients", "tile": "Tiles"}
_METRICS = ("Accuracy", "F1", "MCC", "AUROC", "Sensitivity", "Specificity", "Precision", "F2")


def section(sources: Sources) -> Section:
    return Section("Classification", sources.by_model(lambda result: _model(sources, result)))


def _model(sources: Sources, result: Result) -> Iterator[Part]:
    metrics = sources.mart("classification_metrics", result)
    if metrics.empty:
        return
    name = label(result)
    shown = pd.DataFrame({"Of": metrics["level"].map(_LEVELS), "n": metrics["n"]})
    shown = shown.assign(**{title: numbers(metrics[title.lower()], 3) for title in _METRICS}, Note=metrics["note"])
    caption = "Labelled patients only. A patient's tiles are not independent of each other."
    yield sources.grid(f"classification {name}", caption, metrics, shown)
    curves = sources.mart("roc_curves", result, "label, level, false_positive_rate, true_positive_rate")
    yield sources.with_data(
        sources.drawing(f"roc {name}", "ROC curves, each class against the rest.", _rocs, curves), curves
    )
    counts = sources.mart("confusion", result)
    caption = "Confusion matrices, shaded by the share of each row."
    yield sources.with_data(
        sources.drawing(f"confusion {name}", caption, _matrices, counts, CLASSES[result["scheme"]]), counts
    )


def _rocs(curves: pd.DataFrame) -> Figure:
    figure = Figure((6.6, 3.3))
    for axes, (level, title) in zip(figure.subplots(1, 2), _LEVELS.items(), strict=True):
        _roc(axes, curves[curves["level"] == level], title)
    return figure


def _matrices(counts: pd.DataFrame, classes: list[str]) -> Figure:
    figure = Figure((6.6, 2.9))
    for axes, (level, title) in zip(figure.subplots(1, 2), _LEVELS.items(), strict=True):
        _confusion(axes, counts[counts["level"] == level], classes, title)
    return figure


def _roc(axes: Axes, curves: pd.DataFrame, title: str) -> None:
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
    for name, curve in curves.groupby("label"):
        legend = f"{name}, AUROC {curve['auroc'].iloc[0]:.2f}"
        axes.plot(curve["false_positive_rate"], curve["true_positive_rate"], color=GRADE_COLOURS[name], label=legend)
    if len(curves):
        axes.legend(loc="lower right")
    axes.set(title=title, xlabel="1 − specificity", ylabel="Sensitivity", aspect="equal")


def _confusion(axes: Axes, counts: pd.DataFrame, classes: list[str], title: str) -> None:
    matrix = counts.pivot(index="label", columns="predicted", values="n").reindex(classes, columns=classes).fillna(0)
    shares = matrix.div(matrix.sum(axis=1).clip(lower=1), axis=0).to_numpy(float)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, values in enumerate(matrix.to_numpy(int)):
        for column, count in enumerate(values):
            colour = "white" if shares[row, column] > 0.55 else "black"
            axes.text(column, row, f"{count:,}", ha="center", va="center", color=colour)
    axes.set_xticks(range(len(classes)), classes)
    axes.set_yticks(range(len(classes)), classes)
    axes.set(title=title, xlabel="Predicted", ylabel="True")
