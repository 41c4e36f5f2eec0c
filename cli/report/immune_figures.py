"""The figures of immune fractions and of the genes that go with a score."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cli.report.columns import intervals, numbers, p_values
from cli.report.panels import PAGE_INCHES, interval_plot
from cli.report.style import COLOURS, DOTTED, GRADE_COLOURS, GREY

_PALETTE = [colormaps["tab20"](n) for n in (*range(0, 20, 2), *range(1, 20, 2))] + ["#393b79", "#637939", "#843c39"]
_MOST_LABELS = 8


def composition(rows: pd.DataFrame, order: list[str]) -> Figure:
    table = rows.pivot(index="patient_id", columns="cell_type", values="fraction").reindex(columns=order).fillna(0)
    table = table.clip(lower=0).sort_values(order[0], ascending=False, kind="stable")
    if len(order) > len(_PALETTE):
        rest = order[len(_PALETTE) - 1 :]
        table = table.drop(columns=rest).assign(**{f"{len(rest)} others": table[rest].sum(axis="columns")})
    figure = Figure((PAGE_INCHES, 3.9))
    axes = figure.add_subplot()
    steps = np.vstack([table, table[-1:]]).T
    areas = axes.stackplot(range(len(table) + 1), steps, colors=_PALETTE, step="post", linewidth=0, rasterized=True)
    axes.set(xlim=(0, len(table)), xticks=[], xlabel=f"{len(table):,} patients")
    axes.set_ylabel("Fraction" if np.allclose(steps.sum(axis=0), 1, atol=0.05) else "Estimate")
    axes.margins(y=0)
    figure.legend(areas[::-1], table.columns.str[:36][::-1], loc="outside right center", fontsize=7, labelspacing=0.3)
    return figure


def by_group(rows: pd.DataFrame, tested: pd.DataFrame) -> Figure:
    figure = Figure((8.6, 1.1 + 0.27 * len(tested)))
    axes, text = figure.subplots(1, 2, sharey=True, width_ratios=[3.2, 1])
    for group, offset in (("high", -0.19), ("low", 0.19)):
        own = rows[rows["risk_group"] == group].groupby("cell_type")["fraction"]
        lowest, low, median, high, highest = (
            own.quantile([0.05, 0.25, 0.5, 0.75, 0.95]).unstack().reindex(tested["cell_type"]).to_numpy().T
        )
        places, colour = np.arange(len(tested)) + offset, GRADE_COLOURS[group]
        axes.hlines(places, lowest, highest, colour, linewidth=0.8)
        axes.barh(places, high - low, 0.32, low, color=colour, label=f"{group.capitalize()} score")
        axes.vlines(median, places - 0.16, places + 0.16, "black", linewidth=1.2)
    axes.use_sticky_edges = False
    axes.margins(x=0.02)
    axes.set_yticks(range(len(tested)), tested["cell_type"].str[:36])
    axes.set(xlabel="Fraction", ylim=(len(tested) - 0.4, -0.6))
    figure.legend(loc="outside upper center", ncols=2)
    _columns(text, {"q": p_values(tested["q"]), "r": numbers(tested["r"])})
    return figure


def checkpoints(rows: pd.DataFrame) -> Figure:
    figure = Figure((8.6, 0.9 + 0.22 * len(rows)))
    axes, text = figure.subplots(1, 2, sharey=True, width_ratios=[1.3, 1])
    axes.axvline(0, **DOTTED)
    interval_plot(axes, rows[["r", "r_low", "r_high"]], COLOURS[0])
    axes.set_yticks(range(len(rows)), rows["gene"].str[:20])
    axes.set(xlim=(-1, 1), xlabel="Correlation with the score")
    _columns(text, {"r (95% interval)": intervals(rows, "r"), "q": p_values(rows["q"])})
    return figure


def volcano(rows: pd.DataFrame, most_q: float, least_change: float) -> Figure:
    """`rows` are in order of p."""
    figure = Figure((6.4, 4.4))
    axes = figure.add_subplot()
    rows = rows.assign(x=rows["log_fold_change"], y=-np.log10(rows["q"].clip(lower=1e-300)))
    for own, colour, label in (
        (rows[rows["change"].isna()], "#bdbdbd", "Neither"),
        (rows[rows["change"] == "down"], GRADE_COLOURS["low"], "Lower in the high group"),
        (rows[rows["change"] == "up"], GRADE_COLOURS["high"], "Higher in the high group"),
    ):
        axes.scatter(own["x"], own["y"], 9, colour, linewidths=0, rasterized=True, label=f"{label} ({len(own):,})")
    axes.axhline(-np.log10(most_q), **DOTTED)
    for side in (-1, 1):
        axes.axvline(side * least_change, **DOTTED)
    reach, top = 1.35 * max(least_change, rows["x"].abs().max(), 0.1), 1.08 * max(rows["y"].max(), -np.log10(most_q), 1)
    axes.set(xlim=(-reach, reach), ylim=(0, top), xlabel="log2 fold change, high over low", ylabel="−log10 adjusted p")
    for change, side in (("down", -1), ("up", 1)):
        height = top
        for gene in rows[rows["change"] == change][:_MOST_LABELS].itertuples():
            height = min(gene.y, height - 0.04 * top)  # Labels stand in a column, so that none covers another.
            line = {"arrowstyle": "-", "color": GREY, "linewidth": 0.4, "shrinkA": 1, "relpos": (side < 0, 0.5)}
            place, align = (side * reach * 0.78, max(height, 0)), "left" if side > 0 else "right"
            axes.annotate(gene.gene[:14], (gene.x, gene.y), place, ha=align, va="center", size=7, arrowprops=line)
    figure.legend(loc="outside upper center", ncols=3, markerscale=1.8, handletextpad=0.1)
    return figure


def _columns(axes: Axes, columns: dict[str, list[str]]) -> None:
    """Text beside each row of a plot, under headings."""
    for place, (heading, values) in enumerate(columns.items()):
        axes.text(0.6 * place, 1.01, heading, transform=axes.transAxes, weight="bold")
        for row, value in enumerate(values):
            axes.text(0.6 * place, row, value, va="center")
    axes.axis("off")
