"""ROC curves and confusion matrices of the models that classify tiles."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cli.report.page import Group, Part, Section, Sources, label, numbers
from cli.report.style import GRADE_COLOURS, GREY
from warehouse.labels import CLASSES

_LEVELS = {"patient": "Patients", "tile": "Tiles"}


def section(sources: Sources) -> Section:
    groups: list[Part] = []
    for result in sources.results:
        metrics = sources.mart("classification_metrics", result)
        if metrics.empty:
            continue
        name = label(result)
        shown = pd.DataFrame({"Of": metrics["level"].map(_LEVELS), "n": metrics["n"]})
        for title in ("Accuracy", "F1", "MCC", "AUROC"):
            shown[title] = numbers(metrics[title.lower()], 3)
        curves = sources.mart("roc_curves", result, "false_positive_rate, true_positive_rate")
        counts = sources.mart("confusion", result)
        roc, confusion = Figure((6.6, 3.3)), Figure((6.6, 2.9))
        for level, left, right in zip(_LEVELS, roc.subplots(1, 2), confusion.subplots(1, 2), strict=True):
            _roc(left, curves[curves["level"] == level], _LEVELS[level])
            _confusion(right, counts[counts["level"] == level], CLASSES[result["scheme"]], _LEVELS[level])
        parts: list[Part] = [
            sources.grid(
                f"classification {name}",
                "Labelled patients only. A patient's tiles are not independent of each other.",
                metrics,
                shown.assign(Note=metrics["note"]),
            ),
            sources.picture(f"roc {name}", "ROC curves, each class against the rest.", roc),
            sources.picture(f"confusion {name}", "Confusion matrices, shaded by the share of each row.", confusion),
        ]
        groups.append(Group(name, parts, is_open=len(groups) < 2))
    return Section("Classification", groups)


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
