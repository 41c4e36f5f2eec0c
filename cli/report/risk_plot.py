"""Patients ranked by risk, with their outcomes and features."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from cli.report.page import Part, Result, Section, Sources, label
from cli.report.style import COLOURS, GRADE_COLOURS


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
    heights = [1.2, 1.5] + [0.15 + 0.17 * len(features)] * bool(len(features))
    figure = Figure((8.6, sum(heights) + 0.6))
    risk, outcome, *rest = figure.subplots(len(heights), sharex=True, height_ratios=heights)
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
            axes.scatter(own["risk_rank"], own[column], 7, colours[name], label=name, linewidths=0, rasterized=True)
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    risk.set_ylabel("Risk")
    outcome.set_ylabel("Months")
    for axes in rest:
        values = known.pivot_table("z_score", "feature", "risk_rank").reindex(features, columns=patients["risk_rank"])
        extent = (0.5, len(patients) + 0.5, len(features) - 0.5, -0.5)
        image = axes.imshow(values, "PuOr_r", aspect="auto", vmin=-2.5, vmax=2.5, extent=extent, interpolation="none")
        axes.set_yticks(range(len(features)), [name[:40] for name in features])
        figure.colorbar(image, axes.inset_axes((1.02, 0, 0.015, 1)), label="z")
    figure.axes[len(heights) - 1].set_xlabel("Patients, from the lowest risk")
    return figure
