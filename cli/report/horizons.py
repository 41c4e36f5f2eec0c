"""Discrimination, calibration and net benefit at the chosen horizons."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cli import wording
from cli.report.columns import intervals, numbers, once, p_values
from cli.report.layout import BELOW_INCHES, axes_at, fixed_figure
from cli.report.page import Result, Sources, label, model_groups, place
from cli.report.panels import PAGE_INCHES, finish_roc, interval_plot, say
from cli.report.parts import Group, Part, Section
from cli.report.style import COLOURS, DOTTED, GREY

_ROW_INCHES = 2.85


def section(sources: Sources) -> Section:
    return Section("At fixed times", sources.by_cohort(lambda results: _cohort(sources, results)))


def _cohort(sources: Sources, results: list[Result]) -> Iterator[Part]:
    name = place(results[0])
    auc, brier, nri = (
        sources.marts(mart, results, order)
        for mart, order in (
            ("horizon_auc", "horizon_months"),
            ("brier_scores", "horizon_months"),
            ("net_reclassification", "horizon_months, kind desc"),
        )
    )
    caption = (
        "Time-dependent AUC, Brier score (lower is better) and net reclassification against stage, with 95% intervals."
    )
    yield sources.drawing(f"horizons {name}", caption, _overview, auc, brier, nri[nri["kind"] == "continuous"])
    tables = [_auc_table(sources, name, auc), _brier_table(sources, name, brier)]
    tables += [_nri_table(sources, name, nri)] if len(nri) else []
    yield Group("Tables", tables, is_open=len(results) <= 4)
    stage = next((each for each in results if each["plugin"] == "stage"), None)
    stage_roc = sources.mart("horizon_roc", stage or results[0])
    yield from model_groups(results, lambda result: _model(sources, result, stage, stage_roc))


def _start(rows: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {"Model": once(rows["model"], rows["model"]), "Months": rows["horizon_months"].map("{:g}".format)}
    )


def _auc_table(sources: Sources, name: str, rows: pd.DataFrame) -> Part:
    shown = _start(rows).assign(Cases=rows["cases"].astype("Int64"), Controls=rows["controls"].astype("Int64"))
    shown["AUC (95% CI)"], shown["Plain AUC"] = intervals(rows, "auc"), intervals(rows, "plain_auc")
    shown["Wilcoxon p"] = p_values(rows["wilcoxon_p"])
    for title, column in {"Sens.": "sensitivity", "Spec.": "specificity", "Prec.": "precision", "F2": "f2"}.items():
        shown[title] = numbers(rows[column])
    caption = (
        "The AUC is weighted for censoring. The other columns leave out patients censored before the horizon; "
        "sensitivity, specificity, precision and F2 are of the high-risk group."
    )
    return sources.grid(f"auc {name}", caption, rows, shown.assign(Note=rows["note"]))


def _brier_table(sources: Sources, name: str, rows: pd.DataFrame) -> Part:
    shown = _start(rows)
    shown["Brier score (95% CI)"], shown["With no model"] = (
        intervals(rows, "brier", digits=3),
        numbers(rows["brier_null"], 3),
    )
    shown["Less stage's"] = intervals(rows, "brier_diff", digits=3)
    shown["Observed / expected"] = intervals(rows, "observed_to_expected")
    caption = "Each fold turned scores into probabilities without its held-out patients."
    return sources.grid(f"brier {name}", caption, rows, shown.assign(Note=rows["note"]))


def _nri_table(sources: Sources, name: str, rows: pd.DataFrame) -> Part:
    shown = _start(rows).assign(Kind=rows["kind"])
    for title, column in {"NRI (95% CI)": "nri", "Events": "nri_events", "Non-events": "nri_non_events"}.items():
        shown[title] = intervals(rows, column)
    caption = "Net reclassification against stage. The continuous kind counts any change, however small."
    return sources.grid(f"reclassification {name}", caption, rows, shown.assign(Note=rows["note"]))


def _overview(auc: pd.DataFrame, brier: pd.DataFrame, nri: pd.DataFrame) -> Figure:
    models, horizons = auc["model"].unique(), auc["horizon_months"].unique()
    figure = Figure((PAGE_INCHES, 1 + len(models) * (0.12 + 0.1 * len(horizons))))
    plots = {"auc": (auc, "AUC", 0.5), "brier": (brier, "Brier score", None), "nri": (nri, "Continuous NRI", 0)}
    for axes, (column, (rows, title, neutral)) in zip(figure.subplots(1, 3, sharey=True), plots.items(), strict=True):
        for number, horizon in enumerate(horizons):
            own = rows[rows["horizon_months"] == horizon].set_index("model").reindex(models)
            offset = (number - (len(horizons) - 1) / 2) * 0.7 / len(horizons)
            interval_plot(axes, own[[column, f"{column}_low", f"{column}_high"]], COLOURS[number], offset)
        if neutral is not None:
            axes.axvline(neutral, **DOTTED)
        axes.set_xlabel(title)
        axes.set_yticks(range(len(models)), models)
    handles = [axes.plot([], [], "o-", color=COLOURS[n], markersize=4)[0] for n in range(len(horizons))]
    figure.legend(handles, [f"{horizon:g} months" for horizon in horizons], loc="outside upper center", ncols=6)
    return figure


def _model(sources: Sources, result: Result, stage: Result | None, stage_roc: pd.DataFrame) -> Iterator[Part]:
    auc, roc = sources.mart("horizon_auc", result, "horizon_months"), sources.mart("horizon_roc", result)
    calibration = sources.mart("calibration", result, "horizon_months, group_number")
    decisions = sources.mart("decision_curves", result, "horizon_months, threshold")
    name = label(result)
    caption = "Time-dependent ROC curves, calibration by quantile group, and decision curves, with 95% intervals."
    if stage is None or result["plugin"] == "stage":
        stage_roc = roc[:0]
    elif not stage["n"] == result["n"] == result["n_paired"]:
        caption += (
            f" The ROC curves are not of the same patients: the model's is of {result['n']:,} and stage's of "
            f"{stage['n']:,}, with {result['n_paired'] or 0:,} in common."
        )
    caption += unfollowed(calibration, decisions)
    picture = sources.drawing(
        f"roc calibration decisions {name}", caption, _curves, auc, roc, stage_roc, calibration, decisions
    )
    for title, rows in {"roc": roc, "calibration": calibration, "decisions": decisions}.items():
        picture.files[f"{title} csv"] = sources.table_file(f"{title} at horizons {name}", rows)["csv"]
    yield picture


def unfollowed(calibration: pd.DataFrame, decisions: pd.DataFrame) -> str:
    """Sentences on the points that are missing because no patient of their group is followed to the horizon."""
    text = ""
    groups = calibration[calibration["predicted"].notna() & calibration["observed"].isna()]
    for horizon, rows in groups.groupby("horizon_months"):
        text += (
            f" Calibration at {horizon:g} months has no point for {rows['n'].sum():,.0f} patients with a predicted "
            f"chance of {wording.listed(numbers(rows['predicted']))}, as none of them is followed that long."
        )
    thresholds = decisions[decisions["threshold"].notna() & decisions["net_benefit"].isna()]
    for horizon, rows in thresholds.groupby("horizon_months"):
        text += (
            f" Net benefit at {horizon:g} months has gaps from a threshold of {rows['threshold'].min():g}, where no "
            "patient above the threshold is followed that long."
        )
    return text


def _curves(auc: pd.DataFrame, *tables: pd.DataFrame) -> Figure:
    figure = fixed_figure(PAGE_INCHES, _ROW_INCHES * len(auc))
    for number, row in enumerate(auc.itertuples()):
        roc, stage, calibration, decisions = (rows[rows["horizon_months"] == row.horizon_months] for rows in tables)
        bottom = BELOW_INCHES + _ROW_INCHES * (len(auc) - 1 - number)
        left, middle, right = (
            axes_at(figure, start, bottom, 2.6, 2, y_label)
            for start, y_label in ((0.55, 0.33), (3.9, 0.47), (7.15, 0.47))
        )
        for axes, title in ((left, "ROC"), (middle, "Calibration"), (right, "Net benefit")):
            axes.set_title(f"{title} at {row.horizon_months:g} months")
        if pd.isna(row.auc):
            say(left, row.note)
        else:
            _roc(left, roc, stage, f"AUC {wording.interval(row.auc, row.auc_low, row.auc_high)}")
        if calibration["predicted"].isna().all():
            say(middle, calibration["note"].iloc[0])
            say(right, calibration["note"].iloc[0])
        else:
            _calibration(middle, calibration)
            _decisions(right, decisions)
    return figure


def _roc(axes: Axes, own: pd.DataFrame, stage: pd.DataFrame, legend: str) -> None:
    for rows, name, colour in ((own, legend, COLOURS[0]), (stage, "stage", COLOURS[1])):
        if len(rows):
            axes.plot(rows["false_positive_rate"], rows["true_positive_rate"], color=colour, label=name, linewidth=1.2)
    finish_roc(axes)


def _calibration(axes: Axes, groups: pd.DataFrame) -> None:
    values = groups[["predicted", "observed", "observed_low", "observed_high"]].astype(float)
    top = min(1, 1.1 * np.nanmax(values) + 0.01)
    axes.plot([0, top], [0, top], **DOTTED)
    axes.vlines(values["predicted"], values["observed_low"], values["observed_high"], COLOURS[0], linewidth=1)
    axes.plot(values["predicted"], values["observed"], "o-", color=COLOURS[0], markersize=4, linewidth=1)
    unknown = values.loc[values["observed"].isna(), "predicted"]
    if len(unknown):
        axes.vlines(unknown, 0, top, GREY, linestyles="dashed", linewidth=0.8, label="not followed this long")
        axes.legend(loc="upper left")
    axes.set(xlabel="Predicted chance of the event", ylabel="Observed (Kaplan-Meier)")


def _decisions(axes: Axes, rows: pd.DataFrame) -> None:
    rows = rows.select_dtypes("number").astype(float)
    x, top = rows["threshold"], max(rows["treat_all"].max(), 0.02)
    axes.axhline(0, color="black", linewidth=0.8)
    axes.fill_between(x, rows["net_benefit_low"], rows["net_benefit_high"], color=COLOURS[0], alpha=0.13, linewidth=0)
    lines = {
        "net_benefit": ("model", COLOURS[0]),
        "stage_net_benefit": ("stage", COLOURS[1]),
        "treat_all": ("all", GREY),
    }
    for column, (name, colour) in lines.items():
        if rows[column].notna().any():
            axes.plot(x, rows[column], color=colour, label=name, linewidth=1.2)
    axes.set(xlabel="Threshold probability", ylim=(-0.2 * top, 1.25 * top), xlim=(0, min(0.9, 0.15 + 3 * top)))
    axes.legend(loc="upper right")
