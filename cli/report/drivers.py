"""What drives each model of the tissue, and what it loses without each marker."""

import duckdb
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cli.report.page import Sources
from cli.report.parts import Part, Section
from cli.report.style import GRADE_COLOURS, GREY

SHOWN = 12
_LEAST_REACH = 0.2  # So that weights near zero do not fill the axis.
ABLATION_CAPTION = (
    "Change in the held-out C-index when a marker's features are dropped, or when each image's cells are dealt to its "
    "places at random. Diamonds are means, dots are seeds, and lines are 95% intervals from resampling patients. "
    "A marker that others can stand in for shows no change."
)


def section(sources: Sources) -> Section:
    parts: list[Part] = []
    runs = sources.query("""
        select run_id, model, endpoint from runs
        where run_id in (select run_id from model_drivers where risk_correlation is not null)
            or run_id in (select run_id from ablation)
        order by finished_at_utc
    """)
    for run_id, model, endpoint in runs.itertuples(index=False):
        name = f"{model}, {endpoint}"
        if len(drivers := ranked_drivers(sources.connection, run_id)):
            parts.append(sources.drawing(f"drivers {name}", f"{name}. {caption(drivers)}", drivers_figure, drivers))
        if len(ablation := ablation_rows(sources.connection, run_id)):
            parts.append(sources.drawing(f"ablation {name}", f"{name}. {ABLATION_CAPTION}", ablation_figure, ablation))
    return Section("What drives the models", parts)


def ranked_drivers(connection: duckdb.DuckDBPyConnection, run_id: str) -> pd.DataFrame:
    """By weight. Only a model that has no formula, as against an empty one, is described by correlations."""
    query = """
        select feature, higher_is, weight, folds_agreeing, folds, risk_correlation from model_drivers
        where run_id = $run and (
            weight is not null or not (select bool_or(is_log_hazard) from run_folds where run_id = $run)
        )
        order by abs(coalesce(weight, risk_correlation)) desc, feature
    """
    return connection.execute(query, {"run": run_id}).df()


def caption(drivers: pd.DataFrame) -> str:
    what = (
        "The final model's largest weights, and how many folds agree with each. Similar features share one effect. "
        "Folds share most of their patients, so noise can agree too."
        if drivers["weight"].notna().any()
        else "The spatial features that the held-out risk follows most closely. The model itself does not use them."
    )
    return f"{what} None of this says anything of survival unless the model's C-index is above chance."


def drivers_figure(drivers: pd.DataFrame) -> Figure:
    shown = drivers.head(SHOWN)
    has_weights = shown["weight"].notna().any()
    values = shown["weight" if has_weights else "risk_correlation"]
    figure = Figure((8, 0.9 + 0.24 * len(shown)))
    axes = figure.subplots()
    axes.barh(range(len(shown)), values, color=np.where(values > 0, GRADE_COLOURS["high"], GRADE_COLOURS["low"]))
    axes.axvline(0, color="black", linewidth=0.6)
    reach = max(1.1 * values.abs().max(), _LEAST_REACH)
    measure = "Log hazard ratio for one standard deviation" if has_weights else "Correlation with held-out risk"
    axes.set(xlim=(-reach, reach), xlabel=f"{measure}\n(left: more is better; right: more is worse)")
    axes.set_yticks(range(len(shown)), shown["feature"])
    axes.invert_yaxis()
    for place, row in enumerate(shown.itertuples() if has_weights else []):
        text = f"{row.folds_agreeing} of {row.folds} folds"
        axes.text(1.01, place, text, transform=axes.get_yaxis_transform(), va="center", color=GREY)
    return figure


def ablation_rows(connection: duckdb.DuckDBPyConnection, run_id: str) -> pd.DataFrame:
    query = "from ablation where run_id = ? order by variant != 'all features', marker is not null, c_change, variant"
    return connection.execute(query, [run_id]).df()


def ablation_figure(ablation: pd.DataFrame) -> Figure:
    changed = ablation.iloc[1:]
    figure = Figure((6.5, 1 + 0.28 * len(changed)))
    axes = figure.subplots()
    axes.axvline(0, color=GREY, linewidth=0.8)
    places = np.arange(len(changed))
    axes.hlines(places, changed["c_change_low"], changed["c_change_high"], color="black", linewidth=1)
    axes.scatter(changed["c_change"], places, 22, "black", marker="D")
    for place, seeds in enumerate(changed["c_change_by_seed"]):
        axes.scatter(seeds, [place + 0.25] * len(seeds), 7, GRADE_COLOURS["low"])
    axes.set_yticks(places, changed["variant"])
    axes.set(xlabel=f"Change in C-index from {ablation['c_index'].iloc[0]:.2f}", ylim=(len(changed) - 0.4, -0.6))
    return figure
