"""ROC curves and confusion matrices of the classifiers, and the AUC within each stage beside them."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cli.report.columns import intervals, numbers, once, p_values
from cli.report.page import Result, Sources, label, model_groups, place
from cli.report.panels import finish_roc
from cli.report.parts import Group, Part, Section
from cli.report.style import GRADE_COLOURS
from warehouse.labels import CLASSES

_LEVELS = {"patient": "Patients", "tile": "Tiles"}
_METRICS = ("Accuracy", "F1", "MCC", "AUROC", "Sensitivity", "Specificity", "Precision", "F2")


def section(sources: Sources) -> Section:
    return Section("Classification", sources.by_cohort(lambda results: _cohort(sources, results)))


def _cohort(sources: Sources, results: list[Result]) -> Iterator[Part]:
    yield from model_groups(results, lambda result: _model(sources, result))
    if any(result["scheme"] == "horizon" for result in results):
        yield from _within_stage(sources, results)


def _within_stage(sources: Sources, results: list[Result]) -> Iterator[Part]:
    """At the labels' horizon, or else at the nearest that is evaluated."""
    everything = sources.marts("horizon_auc_by_stage", results, "stage, horizon_months")
    if everything["stage"].nunique() < 2:
        return
    config = sources.study.config
    months = min(config.evaluation.horizons_months, key=lambda each: abs(each - config.labels.horizon[0]))
    rows = everything[everything["horizon_months"] == months]
    shown = pd.DataFrame({"Model": once(rows["model"], rows["model"]), "Stage": rows["stage"]})
    shown = shown.assign(Cases=rows["cases"].astype("Int64"), Controls=rows["controls"].astype("Int64"))
    shown["AUC (95% CI)"], shown["Plain AUC"] = intervals(rows, "auc"), intervals(rows, "plain_auc")
    shown["Wilcoxon p"], shown["F2"] = p_values(rows["wilcoxon_p"]), numbers(rows["f2"])
    caption = (
        f"At {months:g} months. The AUC is weighted for censoring; the other columns leave out patients censored "
        "sooner. The file has every horizon."
    )
    table = sources.grid(f"auc within stage {place(results[0])}", caption, everything, shown.assign(Note=rows["note"]))
    yield Group("Within each stage", [table])


def _model(sources: Sources, result: Result) -> Iterator[Part]:
    metrics = sources.mart("classification_metrics", result)
    if metrics.empty:
        return
    name = label(result)
    shown = pd.DataFrame({"Of": metrics["level"].map(_LEVELS), "n": metrics["n"]})
    shown = shown.assign(**{title: numbers(metrics[title.lower()], 3) for title in _METRICS}, Note=metrics["note"])
    has_tiles = metrics["level"].eq("tile").any()
    rule = "A patient's tiles are not independent of each other." if has_tiles else "High risk counts as short."
    yield sources.grid(f"classification {name}", f"Labelled patients only. {rule}", metrics, shown)
    if not has_tiles:
        yield from _choices(sources, result)
    levels = [level for level in _LEVELS if has_tiles or level == "patient"]
    curves = sources.mart("roc_curves", result, "label, level, false_positive_rate, true_positive_rate")
    yield sources.with_data(
        sources.drawing(f"roc {name}", "ROC curves, each class against the rest.", _rocs, curves, levels), curves
    )
    counts = sources.mart("confusion", result)
    caption = "Confusion matrices, shaded by the share of each row."
    yield sources.with_data(
        sources.drawing(f"confusion {name}", caption, _matrices, counts, CLASSES[result["scheme"]], levels), counts
    )


def _choices(sources: Sources, result: Result) -> Iterator[Part]:
    """The learner or depth that each fold chose, beside the first cohort that the run was evaluated on."""
    same = (each for each in sources.results if all(each[key] == result[key] for key in ("run_id", "endpoint")))
    if next(same)["cohort"] == result["cohort"]:
        sql = "select repeat, fold, note from run_folds where run_id = ? and fold is not null order by all"
        folds = sources.query(sql, result["run_id"])
        table = sources.grid(
            f"choices {label(result)}",
            "Made without the fold's held-out patients.",
            folds,
            folds.rename(columns=str.title),
        )
        yield Group("What each fold chose", [table], is_open=False)


def _rocs(curves: pd.DataFrame, levels: list[str]) -> Figure:
    figure = Figure((3.3 * len(levels), 3.3))
    for axes, level in zip(figure.subplots(1, len(levels), squeeze=False)[0], levels, strict=True):
        _roc(axes, curves[curves["level"] == level], _LEVELS[level])
    return figure


def _matrices(counts: pd.DataFrame, classes: list[str], levels: list[str]) -> Figure:
    figure = Figure((3.3 * len(levels), 2.9))
    for axes, level in zip(figure.subplots(1, len(levels), squeeze=False)[0], levels, strict=True):
        _confusion(axes, counts[counts["level"] == level], classes, _LEVELS[level])
    return figure


def _roc(axes: Axes, curves: pd.DataFrame, title: str) -> None:
    for name, curve in curves.groupby("label"):
        legend = f"{name}, AUROC {curve['auroc'].iloc[0]:.2f}"
        axes.plot(curve["false_positive_rate"], curve["true_positive_rate"], color=GRADE_COLOURS[name], label=legend)
    finish_roc(axes)
    axes.set(title=title, aspect="equal")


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
