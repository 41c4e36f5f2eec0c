"""Kaplan-Meier figures with numbers at risk, and their medians and hazard ratios."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cli import wording
from cli.report.characteristics import characteristics
from cli.report.columns import hazard_ratios, medians, once, p_values, spelt
from cli.report.layout import axes_at, fixed_figure
from cli.report.page import Result, Sources, label
from cli.report.panels import PAGE_INCHES
from cli.report.parts import Group, Part, Section
from cli.report.style import COLOURS, GRADE_COLOURS

_STAGE = ("tnm3", "T", "N", "M")
_CURVE_INCHES, _ROW_INCHES, _ABOVE_INCHES, _BELOW_INCHES = 2.0, 0.15, 0.32, 0.66


def section(sources: Sources) -> Section:
    return Section("Kaplan-Meier curves", sources.by_model(lambda result: _model(sources, result)))


def _model(sources: Sources, result: Result) -> Iterator[Part]:
    name, endpoint = label(result), result["endpoint"]
    curves = sources.mart("km_curves", result, "grouping, level_order, time_months")
    curves["panel"] = "By " + _of_risk(curves["grouping"])
    yield sources.with_data(sources.drawing(f"kaplan-meier {name}", f"{name}.", km_figure, curves, endpoint), curves)

    groups = sources.mart("km_groups", result, "curve_number").query("grouping != 'treatment'")
    strata = sources.mart("km_strata_curves", result, "level_order, time_months").query("grouping == 'grade'")
    order = groups[["stratified_by", "stratum"]].dropna().drop_duplicates()
    strata = order.merge(strata).assign(panel=lambda rows: rows["stratified_by"] + " " + rows["stratum"])
    within_stage = strata[strata["stratified_by"].isin(_STAGE)].replace({"panel": {"^tnm3": "Stage"}}, regex=True)
    if len(within_stage):
        caption = "By risk grade, within each stage. The file has the curves within each covariate's levels too."
        picture = sources.drawing(f"kaplan-meier within stage {name}", caption, km_figure, within_stage, endpoint)
        yield sources.with_data(picture, strata)
    table = groups_table(sources, name, groups, _of_risk(groups["grouping"]))
    yield Group("Medians and hazard ratios", [table], is_open=False)

    rows = sources.mart("risk_group_table", result, "row_number, patient_group desc")
    table = sources.grid(f"risk groups {name}", "Patients by risk group.", rows, characteristics(rows))
    yield Group("Who is in each risk group", [table], is_open=False)


def _of_risk(groupings: pd.Series) -> pd.Series:
    """A model's grade is not the pathologist's."""
    return groupings.astype("string").str.replace("^grade", "risk grade", regex=True)


def groups_table(sources: Sources, name: str, groups: pd.DataFrame, groupings: pd.Series) -> Part:
    title = groupings.astype("string")
    if "stratum" in groups:
        title += (
            " within " + groups["stratified_by"].astype("string") + " " + groups["stratum"].astype("string")
        ).fillna("")
    shown = pd.DataFrame(
        {
            "By": once(spelt(title), title),
            "Group": groups["level"],
            "Patients": groups["n"],
            "Events": groups["events"],
            "Median months (95% CI)": medians(groups),
            "Hazard ratio (95% CI)": hazard_ratios(groups),
            "Log-rank p": once(p_values(groups["logrank_p"]), title),
            "Note": groups["note"],
        }
    )
    caption = "Hazard ratios are against each block's first group. A dash for a median means that it is not reached."
    return sources.grid(f"kaplan-meier groups {name}", caption, groups, shown)


def km_figure(steps: pd.DataFrame, endpoint: str, columns: int = 3) -> Figure:
    """A panel for each value of `panel`. The numbers at risk hang below each one's axis."""
    by_panel = list(steps.groupby(spelt(steps["panel"]), sort=False))
    columns = min(columns, len(by_panel))
    rows = [by_panel[start : start + columns] for start in range(0, len(by_panel), columns)]
    tables = [_BELOW_INCHES + _ROW_INCHES * max(own["level"].nunique() for _, own in row) for row in rows]
    width = min(PAGE_INCHES, 4.4 * columns)
    height = sum(tables) + len(rows) * (_ABOVE_INCHES + _CURVE_INCHES)
    figure = fixed_figure(width, height)
    last, top = max(steps["time_months"].max(), 1), height
    for row, table in zip(rows, tables, strict=True):
        top -= _ABOVE_INCHES + _CURVE_INCHES
        for column, (title, own) in enumerate(row):
            left = min(1.4, max(0.6, 0.2 + 0.065 * own["level"].str.len().max()))
            start, across = column * width / columns + left, width / columns - left - 0.12
            axes = axes_at(figure, start, top, across, _CURVE_INCHES, y_label=0.33)
            _panel(axes, own, last)
            axes.set(title=title, ylabel=f"Free of event ({endpoint})")
        top -= table
    return figure


def _panel(axes: Axes, steps: pd.DataFrame, last: float) -> None:
    spacing = [1, 1.2, 2.4, 3.6, 6, 10] if last > 40 else [1, 2, 3, 6, 10]
    ticks = [tick for tick in MaxNLocator(6, steps=spacing).tick_values(0, last) if 0 <= tick <= last]
    levels = list(steps.groupby("level", sort=False))
    under = axes.get_xaxis_transform()
    axes.text(0, -0.47 / _CURVE_INCHES, "Number at risk", size="small", va="center", transform=axes.transAxes)
    for row, (level, curve) in enumerate(levels):
        colour = GRADE_COLOURS.get(level, COLOURS[row % len(COLOURS)])
        _draw(axes, curve, colour, has_band=len(levels) <= 3)
        y = -(0.47 + _ROW_INCHES * (row + 1)) / _CURVE_INCHES
        at_risk = np.append(curve["at_risk"], 0)[np.searchsorted(curve["time_months"], ticks)]
        for tick, count in zip(ticks, at_risk, strict=True):
            axes.text(tick, y, str(count), ha="center", va="center", size="small", transform=under)
        axes.text(-0.04, y, level[:20], color=colour, ha="right", va="center", size="small", transform=axes.transAxes)
    p = float(steps["logrank_p"].astype(float).iloc[0])
    if not math.isnan(p):
        early = steps[steps["time_months"] < 0.45 * last].groupby("level")["survival"].min()
        # In the upper corner only if a curve has fallen through the lower one, and all have left the upper.
        x, y, side = (0.99, 0.92, "right") if early.min() < 0.12 and early.max() < 0.88 else (0.03, 0.04, "left")
        axes.text(x, y, f"Log-rank {wording.p_clause(p)}", ha=side, transform=axes.transAxes)
    axes.set(xlabel="Months", ylim=(0, 1.02), xlim=(-0.04 * last, 1.03 * last), xticks=ticks)


def _draw(axes: Axes, curve: pd.DataFrame, colour: str, *, has_band: bool) -> None:
    censored = curve[curve["censored"] > 0]
    axes.plot(
        censored["time_months"],
        censored["survival"],
        "|",
        color=colour,
        markersize=4,
        markeredgewidth=0.7,
        rasterized=len(censored) > 150,
    )
    curve = curve[(curve["events"] > 0) | (curve["time_months"] == curve["time_months"].max())]
    time = curve["time_months"]
    axes.step([0, *time], [1, *curve["survival"]], where="post", color=colour, linewidth=1.3)
    if has_band:
        low, high = curve["survival_low"].astype(float), curve["survival_high"].astype(float)
        axes.fill_between(time, low, high, step="post", color=colour, alpha=0.13, linewidth=0)
