"""Every model beside stage and beside each other, overall and fold by fold."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cli.report.columns import intervals, numbers, p_values
from cli.report.page import Result, Sources, place
from cli.report.panels import PAGE_INCHES, interval_plot
from cli.report.parts import Group, Paragraph, Part, Section
from cli.report.style import COLOURS, DOTTED, GREY

_BY_FOLD = {"c_index": "C-index", "accuracy": "Accuracy", "f1": "F1", "mcc": "MCC"}
_MOST_WITH_NUMBERS = 20
"""With more models, a cell of the matrix is too narrow for its number."""


def section(sources: Sources) -> Section:
    parts = sources.by_cohort(lambda results: _cohort(sources, results))
    note = Paragraph(
        "Each patient was scored by a model that never saw them. Intervals resample patients; for cross-validated "
        "scores they omit the variation from training, and so are somewhat too narrow. A model adds to stage if, in "
        "a Cox model with stage, its risk has a positive coefficient and a likelihood-ratio p below 0.01 after "
        "Holm's adjustment across models."
    )
    return Section("Models against stage", [*parts, note] if parts else [])


def _cohort(sources: Sources, results: list[Result]) -> Iterator[Part]:
    name, table = place(results[0]), pd.DataFrame(results)
    tests = {"Log-rank p": table["logrank_p"], "Added to stage, adjusted p": table["added_p_holm"]}
    shown = _concordances(table).assign(**{title: p_values(p) for title, p in tests.items()})
    caption = f"Uno's C counts events up to {table['uno_limit_months'].max():g} months."
    yield sources.grid(f"model comparison {name}", caption, table, shown)
    yield sources.drawing(f"c-index {name}", "Concordance, with 95% intervals.", _forest, table)

    yield from _shared(sources, results)

    folds = sources.marts("fold_metrics", results)
    if folds["c_index"].notna().any():
        picture = sources.drawing(f"folds {name}", "Each fold of each repeat is one point.", _boxes, folds)
        yield Group("By fold and repeat", [sources.with_data(picture, folds)], is_open=len(results) <= 8)

    pairs = sources.marts("pairwise_comparison", results, "other_model, horizon_months nulls first, metric")
    if len(pairs):
        pairs["other_model"] = pairs["other_run_id"].map(table.set_index("run_id")["model"])
        harrell = pairs[pairs["metric"] == "harrell_c"]
        shown = pd.DataFrame(
            {
                "Model": harrell["model"],
                "Against": harrell["other_model"],
                "Patients": harrell["n"],
                "C": numbers(harrell["value"], 3),
                "The other's C": numbers(harrell["other_value"], 3),
                "Difference (95% CI)": intervals(harrell, "difference", digits=3),
                "p": p_values(harrell["p"]),
                "Note": harrell["note"],
            }
        )
        caption = (
            "The row's model less the column's, on the patients whom both scored. * marks an unadjusted p below 0.05."
        )
        parts: list[Part] = [
            sources.drawing(f"pairs {name}", caption, _matrices, pairs, list(table["model"])),
            sources.grid(
                f"pairs {name}", "Harrell's C. The file also has Uno's C and both kinds of AUC.", pairs, shown
            ),
        ]
        yield Group("Any two models", parts, is_open=False)


def _concordances(table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Model": table["model"],
            "Patients": table["n"],
            "Events": table["events"],
            "Harrell's C (95% CI)": intervals(table, "c_index", "c_low", "c_high", 3),
            "Less stage's C": intervals(table, "c_diff", digits=3),
            "Uno's C": intervals(table, "uno_c", digits=3),
        }
    )


def _shared(sources: Sources, results: list[Result]) -> Iterator[Part]:
    """Where the models scored different patients, the figures above cannot be set against each other."""
    whole = [result for result in results if not result["is_first_fold_only"]]
    if not whole:
        return
    shared = sources.marts("shared_comparison", whole).merge(pd.DataFrame(whole)[["run_id", "plugin"]])
    if shared.empty:
        yield Paragraph("No patient was scored by every model. Compare them under Any two models.")
    elif any(result["n"] > shared["n"].iloc[0] for result in whole):
        name = f"shared patients {place(results[0])}"
        caption = "Not every model could score every patient. Here all are judged on the same patients."
        parts: list[Part] = [
            sources.grid(name, caption, shared, _concordances(shared)),
            sources.drawing(name, "Concordance on those patients, with 95% intervals.", _forest, shared),
        ]
        yield Group(f"On the {shared['n'].iloc[0]:,} patients whom every model scored", parts)


def _forest(results: pd.DataFrame) -> Figure:
    figure = Figure((PAGE_INCHES, 0.75 + 0.24 * len(results)))
    colours = [GREY if plugin == "stage" else COLOURS[0] for plugin in results["plugin"]]
    plots = {
        "Harrell's C (0.5 is chance)": (["c_index", "c_low", "c_high"], 0.5),
        "Uno's C": (["uno_c", "uno_c_low", "uno_c_high"], 0.5),
        "Harrell's C less that of stage": (["c_diff", "c_diff_low", "c_diff_high"], 0),
    }
    for axes, (title, (columns, neutral)) in zip(figure.subplots(1, 3, sharey=True), plots.items(), strict=True):
        axes.axvline(neutral, **DOTTED)
        interval_plot(axes, results[columns], colours)
        axes.set_xlabel(title)
        axes.set_yticks(range(len(results)), results["model"])
    return figure


def _boxes(folds: pd.DataFrame) -> Figure:
    models = list(folds["model"].unique())
    metrics = [metric for metric in _BY_FOLD if folds[metric].notna().any()]
    figure = Figure((3 + 1.7 * len(metrics), 0.75 + 0.28 * len(models)))
    for axes, metric in zip(figure.subplots(1, len(metrics), sharey=True, squeeze=False)[0], metrics, strict=True):
        known = folds.dropna(subset=metric)
        rows = pd.Index(models).get_indexer(known["model"])
        by_row = dict(list(known[metric].groupby(rows)))
        axes.boxplot(
            list(by_row.values()),
            positions=list(by_row),
            widths=0.6,
            orientation="horizontal",
            showfliers=False,
            manage_ticks=False,
            medianprops={"color": COLOURS[1]},
        )
        axes.plot(known[metric], rows, ".", color=COLOURS[0], alpha=0.6)
        axes.set(xlabel=_BY_FOLD[metric], ylim=(len(models) - 0.4, -0.6))
        axes.set_yticks(range(len(models)), models)
    return figure


def _matrices(pairs: pd.DataFrame, models: list[str]) -> Figure:
    """Harrell's C, and the time-dependent AUC at each horizon."""
    pairs = pairs[pairs["metric"].isin(["harrell_c", "auc"])]
    tables = list(pairs.groupby(pairs["horizon_months"].fillna(0)))
    columns = 2 if len(models) <= 7 else 1
    rows = -(-len(tables) // columns)
    has_numbers = len(models) <= _MOST_WITH_NUMBERS
    height = 1.1 + (0.24 if has_numbers else 0.15) * len(models)
    figure = Figure((min(PAGE_INCHES, columns * (2 + 0.55 * len(models))), rows * height))
    for number, (horizon, table) in enumerate(tables, start=1):
        axes = figure.add_subplot(rows, columns, number)
        table = table.dropna(subset="difference")
        one, other = (pd.Index(models).get_indexer(table[side]) for side in ("model", "other_model"))
        y, x, is_marked = np.maximum(one, other), np.minimum(one, other), table["p"].to_numpy(float) < 0.05
        values = np.full((len(models), len(models)), np.nan)
        values[y, x] = np.sign(one - other) * table["difference"]
        mesh = axes.pcolormesh(
            *[np.arange(len(models))] * 2, values, cmap="PuOr_r", vmin=-0.4, vmax=0.4, rasterized=not has_numbers
        )
        if has_numbers:
            for row, column, star in zip(y, x, np.where(is_marked, "*", ""), strict=True):
                value = values[row, column]
                colour = "white" if abs(value) > 0.25 else "black"
                axes.text(column, row, f"{value:+.2f}{star}", ha="center", va="center", size=7, color=colour)
        else:
            axes.scatter(x[is_marked], y[is_marked], 12, "black", marker=(5, 2, 0), linewidths=0.5)
            figure.colorbar(mesh, axes.inset_axes((0.9, 0.6, 0.02, 0.35)), label="Difference")
        axes.set_xticks(
            range(len(models)), models, rotation=30 if has_numbers else 60, ha="right", rotation_mode="anchor"
        )
        axes.set_yticks(range(len(models)), models)
        axes.set(
            title=f"AUC at {horizon:g} months" if horizon else "Harrell's C",
            xlim=(-0.5, len(models) - 1.5),
            ylim=(len(models) - 0.5, 0.5),
        )
    return figure
