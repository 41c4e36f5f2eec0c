"""Layouts and plots that several sections share."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from cli.report.columns import hazard_ratios
from cli.report.layout import BELOW_INCHES, axes_at, fixed_figure, widest_inches
from cli.report.style import COLOURS, DOTTED, GREY

PAGE_INCHES = 9.9
_SHOWN_RATIOS = (0.02, 50)


def panels(
    count: int, columns: int = 3, height: float = 2.9, width: float = PAGE_INCHES / 3
) -> tuple[Figure, list[Axes]]:
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = Figure((width * columns, height * rows))
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def interval_plot(axes: Axes, values: pd.DataFrame, colours: list[str] | str = COLOURS[0], offset: float = 0) -> None:
    """A row for each estimate, from the top. `values` has the estimate and its two bounds."""
    estimate, low, high = values.astype(float).to_numpy().T
    places = np.arange(len(values)) + offset
    axes.hlines(places, low, high, colours, linewidth=1.2)
    axes.scatter(estimate, places, 18, colours, zorder=3)
    axes.set_ylim(len(values) - 0.4, -0.6)


def hazard_forest(rows: pd.DataFrame, x_label: str) -> Figure:
    """`rows` has `name`, the hazard ratio with its bounds, and `remark`."""
    ratios, remarks = hazard_ratios(rows), rows["remark"].fillna("")
    left, width, height = 0.25 + widest_inches(rows["name"]), 3.4, 0.22 * len(rows) + 0.1
    right = 0.15 + max(1.6, 0.15 + widest_inches(ratios))
    figure = fixed_figure(left + width + right + max(1.6, 0.1 + widest_inches(remarks)), BELOW_INCHES + height + 0.1)
    axes = axes_at(figure, left, BELOW_INCHES, width, height, y_label=left)
    values = rows[["hazard_ratio", "hr_low", "hr_high"]].astype(float)
    axes.set_xscale("log")
    axes.axvline(1, **DOTTED)
    interval_plot(axes, values)
    low, high = np.clip(np.nanpercentile([0.7, 1.4, *values.to_numpy().flat], [0, 100]) * [0.85, 1.15], *_SHOWN_RATIOS)
    axes.set(xlim=(low, high), xlabel=x_label)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < 200 else (1,)))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_yticks(range(len(rows)), rows["name"])
    for inches, texts in ((0.15, ratios), (right, remarks)):
        for row, text in enumerate(texts):
            axes.text(1 + inches / width, row, text, va="center", transform=axes.get_yaxis_transform())
    return figure


def finish_roc(axes: Axes, **legend: Any) -> None:
    """The line of chance, the axes' labels, and a legend of the curves that are drawn."""
    if axes.lines:
        axes.legend(loc="lower right", **legend)
    axes.plot([0, 1], [0, 1], **DOTTED, zorder=1)
    axes.set(xlabel="1 − specificity", ylabel="Sensitivity")


def say(axes: Axes, message: str) -> None:
    """In place of a plot that cannot be drawn."""
    axes.text(
        0.5,
        0.5,
        message.replace(": ", ":\n").replace(", or", ",\nor"),
        ha="center",
        va="center",
        color=GREY,
        transform=axes.transAxes,
        size="small",
    )
    axes.set(xticks=[], yticks=[])
