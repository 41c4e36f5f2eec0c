"""Kaplan-Meier figures, with numbers at risk."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cli import wording
from cli.report.page import Group, Part, Section, Sources, label
from cli.report.style import COLOURS, GRADE_COLOURS


def section(sources: Sources) -> Section:
    groups: list[Part] = []
    for result in sources.results:
        curves = sources.mart("km_curves", result, "grouping, level_order, time_months")
        parts: list[Part] = []
        for grouping, steps in curves.groupby("grouping"):
            title = str(grouping).replace("tnm", "TNM-")
            figure = km_figure(steps, f"{result['model']}: by {title}", f"Free of event ({result['endpoint']})")
            parts.append(sources.picture(f"kaplan-meier {label(result)} {grouping}", f"By {title}.", figure))
        groups.append(Group(label(result), parts, is_open=len(sources.results) <= 6))
    return Section("Kaplan-Meier curves", groups)


def km_figure(steps: pd.DataFrame, title: str, y_label: str) -> Figure:
    levels = dict(list(steps.groupby("level", sort=False)))
    table_height = 0.2 + 0.17 * len(levels)
    figure = Figure((4.7, 3.0 + table_height))
    curves, table = figure.subplots(2, sharex=True, height_ratios=[2.6, table_height])
    last = max(steps["time_months"].max(), 1)
    locator = MaxNLocator(8, steps=[1, 1.2, 2.4, 3.6, 6, 10]) if last > 48 else MaxNLocator(8, steps=[1, 2, 3, 6, 10])
    ticks = [tick for tick in locator.tick_values(0, last) if 0 <= tick <= last]
    for row, (level, curve) in enumerate(levels.items()):
        colour = GRADE_COLOURS.get(level, COLOURS[row % len(COLOURS)])
        _draw(curves, curve, colour, has_band=len(levels) <= 3)
        at_risk = np.append(curve["at_risk"], 0)[np.searchsorted(curve["time_months"], ticks)]
        for tick, count in zip(ticks, at_risk, strict=True):
            table.text(tick, row, str(count), ha="center", va="center", size="small")
        table.text(-0.03, row, level, color=colour, ha="right", va="center", transform=table.get_yaxis_transform())
    curves.text(
        0.03, 0.04, f"Log-rank {wording.p_clause(float(steps['logrank_p'].iloc[0]))}", transform=curves.transAxes
    )
    curves.set(
        title=title, ylabel=y_label, xlabel="Months", ylim=(0, 1.02), xlim=(-0.04 * last, 1.03 * last), xticks=ticks
    )
    curves.tick_params(labelbottom=True)
    table.set(ylim=(len(levels) - 0.5, -0.5))
    table.set_title("Number at risk", loc="left", size="small", pad=2)
    table.axis("off")
    return figure


def _draw(axes: Axes, curve: pd.DataFrame, colour: str, *, has_band: bool) -> None:
    time = curve["time_months"]
    axes.step([0, *time], [1, *curve["survival"]], where="post", color=colour, linewidth=1.3)
    censored = curve[curve["censored"] > 0]
    axes.plot(censored["time_months"], censored["survival"], "|", color=colour, markersize=4, markeredgewidth=0.7)
    if has_band:
        axes.fill_between(
            time, curve["survival_low"], curve["survival_high"], step="post", color=colour, alpha=0.13, lw=0
        )
