"""A nomogram: its drawing, its points table, each patient's survival, and a calculator."""

import json
from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cli import wording
from cli.report.columns import numbers, once
from cli.report.page import Sources
from cli.report.panels import PAGE_INCHES
from cli.report.parts import Calculator, Group, Paragraph, Part

_CHANCES = np.array([0.99, 0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0.05, 0.01])
_CROWDED = 4.5
"""Labels nearer than this, in hundredths of the width, go to the other side of the axis."""


def nomogram_parts(sources: Sources, run_id: str, name: str) -> Iterator[Part]:
    points = sources.rows("nomogram_points", "term_order, value", run_id=run_id)
    if points.empty:
        return
    scale = sources.rows("nomogram_scale", "horizon_months", run_id=run_id)
    for horizon in scale.loc[scale["hazard_at_no_points"].isna(), "horizon_months"]:
        yield Paragraph(f"There is no survival at {horizon:g} months, which is past the end of follow-up.")
    scale = scale.dropna(subset="hazard_at_no_points")
    survival = sources.rows("nomogram_survival", run_id=run_id)
    caption = "Add up each variable's points, and read survival below the total. The file has each patient's."
    yield sources.with_data(sources.drawing(f"nomogram {name}", caption, _draw, points, scale), survival)
    yield Calculator(json.dumps(calculator_data(points, scale)))

    values = points["level"].astype("string").fillna(points["value"].map(lambda value: wording.figures(value, 6)))
    shown = pd.DataFrame(
        {
            "Variable": once(points["variable"], points["variable"]),
            "Value": values,
            "Points": numbers(points["points"], 1),
        }
    )
    yield Group(
        "Points", [sources.grid(f"nomogram points {name}", "A number's points are linear in it.", points, shown)], False
    )


def calculator_data(points: pd.DataFrame, scale: pd.DataFrame) -> dict[str, object]:
    variables: list[dict[str, object]] = []
    for name, rows in points.groupby("variable", sort=False):
        if rows["level"].notna().all():
            variables.append({"name": name, "levels": rows[["level", "points"]].to_numpy().tolist()})
        else:
            low = rows.iloc[0]
            about = {"low": low["value"], "high": rows["value"].max(), "pointsAtLow": low["points"]}
            variables.append({"name": name, "perUnit": low["points_per_unit"]} | about)
    horizons = scale[["horizon_months", "hazard_at_no_points", "log_hazard_per_point"]].to_numpy().tolist()
    return {"variables": variables, "horizons": horizons}


def _draw(points: pd.DataFrame, scale: pd.DataFrame) -> Figure:
    lines = [("Points", np.arange(0.0, 101, 10), [str(tick) for tick in range(0, 101, 10)])]
    for name, rows in points.groupby("variable", sort=False):
        if rows["level"].notna().all():
            merged = rows.groupby(rows["points"].round(6))["level"].agg(", ".join)
            lines.append((name, merged.index.to_numpy(), list(merged)))
        elif rows["points"].max() > 0:
            # The round values, and the ends only if the axis is too short for those.
            is_long = rows["points"].max() > 15 and len(rows) > 3
            every = max(1, int(np.ceil(_CROWDED * len(rows) / rows["points"].max())))
            marked = set(range(1, len(rows) - 1, every)) if is_long else {0, len(rows) - 1}
            values = [wording.figures(value, 6 if is_long else 3) for value in rows["value"]]
            labels = [value if place in marked else "" for place, value in enumerate(values)]
            lines.append((name, rows["points"].to_numpy(), labels))
        else:
            lines.append((name, np.zeros(1), ["any value"]))
    totals = MaxNLocator(10, steps=[1, 2, 5, 10]).tick_values(0, points.groupby("variable")["points"].max().sum())
    lines.append(("Total points", 100 * np.asarray(totals) / totals[-1], [f"{total:g}" for total in totals]))
    for row in scale[scale["hazard_at_no_points"] > 0].itertuples():
        places = 100 * np.log(-np.log(_CHANCES) / row.hazard_at_no_points) / row.log_hazard_per_point / totals[-1]
        fits = (places >= 0) & (places <= 100)
        lines.append((f"Survival at {row.horizon_months:g} months", places[fits], [f"{p:g}" for p in _CHANCES[fits]]))

    figure = Figure((PAGE_INCHES, 0.3 + 0.46 * len(lines)))
    axes = figure.subplots()
    for height, (_, places, labels) in enumerate(lines):
        _axis(axes, height, places, labels)
    axes.set_yticks(range(len(lines)), [name for name, _, _ in lines])
    axes.set(xlim=(-6, 104), ylim=(len(lines) - 0.4, -0.6), xticks=[], frame_on=False)
    axes.tick_params(length=0)
    return figure


def _axis(axes: Axes, height: int, places: np.ndarray, labels: list[str]) -> None:
    axes.plot(places, np.full(len(places), height), "|-", color="black", linewidth=0.9, markersize=6)
    edge, is_below = -np.inf, False
    for place, text in sorted(each for each in zip(places, labels, strict=True) if each[1]):
        half = 0.45 * len(text) + 0.3
        is_below = place - half < edge and not is_below
        axes.text(place, height + (0.3 if is_below else -0.25), text, ha="center", va="center", size="small")
        edge = edge if is_below else place + half
