"""Patients ranked by risk, with their outcomes and features."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cli.report.layout import BELOW_INCHES, axes_at, fixed_figure, widest_inches
from cli.report.page import Result, Sources, label
from cli.report.parts import Part, Section
from cli.report.style import COLOURS, GRADE_COLOURS

_WIDTH_INCHES, _GAP_INCHES = 6.7, 0.15
_MOST_VECTOR_DOTS = 500


def section(sources: Sources) -> Section:
    return Section("Risk plots", sources.by_model(lambda result: _model(sources, result)))


def _model(sources: Sources, result: Result) -> Iterator[Part]:
    if result["plugin"] != "stage":
        rows = sources.mart("risk_plot", result, "risk_rank, feature_rank")
        caption = (
            "Each column is a patient. Features are the final model's strongest, or else those closest to the risk."
        )
        yield sources.with_data(sources.drawing(f"risk plot {label(result)}", caption, _draw, rows), rows)


def _draw(rows: pd.DataFrame) -> Figure:
    patients = rows.drop_duplicates("risk_rank")
    known = rows.dropna(subset="feature")
    features = known.sort_values("feature_rank")["feature"].unique()
    names = [name[:40] for name in features]
    heights = [1.1, 1.4] + [0.1 + 0.17 * len(names)] * bool(names)
    left, top = max(0.8, 0.2 + widest_inches(names)), BELOW_INCHES + sum(heights) + _GAP_INCHES * len(heights)
    figure = fixed_figure(left + _WIDTH_INCHES + 1.1, top + 0.05)
    bottoms = top - np.cumsum(np.add(heights, _GAP_INCHES))
    risk, outcome, *rest = all_axes = [
        axes_at(figure, left, bottom, _WIDTH_INCHES, height) for bottom, height in zip(bottoms, heights, strict=True)
    ]
    is_dense = len(patients) > _MOST_VECTOR_DOTS
    for axes, column, groups, colours in (
        (risk, "risk", patients["risk_group"], GRADE_COLOURS),
        (
            outcome,
            "time_months",
            patients["event"].map({True: "event", False: "censored"}),
            {"event": "black", "censored": COLOURS[5]},
        ),
    ):
        for name, own in patients.groupby(groups):
            axes.scatter(own["risk_rank"], own[column], 7, colours[name], label=name, linewidths=0, rasterized=is_dense)
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    risk.set_ylabel("Risk")
    outcome.set_ylabel("Months")
    for axes in rest:
        values = known.pivot(index="feature", columns="risk_rank", values="z_score")
        values = values.reindex(features, columns=patients["risk_rank"])
        extent = (0.5, len(patients) + 0.5, len(features) - 0.5, -0.5)
        image = axes.imshow(values, "PuOr_r", aspect="auto", vmin=-2.5, vmax=2.5, extent=extent, interpolation="none")
        axes.set_yticks(range(len(features)), names)
        figure.colorbar(image, axes.inset_axes((1.02, 0, 0.015, 1)), label="z")
    for axes in all_axes:
        axes.set_xlim(-0.01 * len(patients), 1.01 * len(patients) + 1)
    for axes in all_axes[:-1]:
        axes.set_xticks([])
    all_axes[-1].set_xlabel("Patients, from the lowest risk")
    return figure
