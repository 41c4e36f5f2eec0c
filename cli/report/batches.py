"""Markers, scores and outcomes by batch, and agreement between a patient's cores."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from cli import wording
from cli.report.columns import hazard_ratios, medians, numbers, p_values
from cli.report.page import Result, Sources, place
from cli.report.panels import interval_plot, panels
from cli.report.parts import Group, Part, Section

_MOST_SHOWN = 12
_QUARTILES = ["median", "lower_quartile", "upper_quartile"]


def section(sources: Sources) -> Section:
    parts = sources.by_cohort(lambda results: _cohort(sources, results))
    features = sources.query(
        "select * from batch_features where kruskal_p is not null order by kruskal_p, feature, batch"
    )
    for cohort, rows in features.groupby("cohort"):
        shown = rows[rows["feature"].isin(rows["feature"].unique()[:_MOST_SHOWN])]
        caption = "The features that differ most between batches: median and quartiles of patients' means."
        picture = sources.drawing(f"batch features {cohort}", caption, _spreads, shown.assign(panel=shown["feature"]))
        parts.append(Group(f"Markers by batch: {cohort}", [sources.with_data(picture, rows)]))
    agreement = sources.query("select * from core_agreement order by kind desc, icc desc nulls last, subject")
    if agreement["icc"].notna().any():
        parts.append(Group("Agreement between a patient's cores", list(_agreement(sources, agreement))))
    return Section("Batches and cores", parts)


def _cohort(sources: Sources, results: list[Result]) -> Iterator[Part]:
    scores = sources.marts("batch_scores", results)
    if scores["batch"].nunique() < 2:
        return
    name = place(results[0])
    where = {key: results[0][key] for key in ("endpoint", "cohort")}
    outcomes = sources.rows("cohort_km_groups", "curve_number", grouping="batch", **where)
    shown = pd.DataFrame({"Batch": outcomes["level"], "Patients": outcomes["n"], "Events": outcomes["events"]})
    shown["Median months (95% CI)"] = medians(outcomes)
    caption = f"Outcome by batch: log-rank {wording.p_clause(float(outcomes['logrank_p'].astype(float).max()))}."
    yield sources.grid(f"batch outcomes {name}", caption, outcomes, shown)

    picture = sources.drawing(
        f"batch scores {name}", "Risk by batch: median and quartiles.", _spreads, scores.assign(panel=scores["model"])
    )
    yield sources.with_data(picture, scores)
    terms = sources.marts("cox_results", results, "row_number")
    terms = terms[(terms["covariate"] == "risk") & ~terms["analysis"].str.contains("covariates")]
    shown = pd.DataFrame(
        {"Model": terms["model"], "Analysis": terms["analysis"], "Hazard ratio of risk (95% CI)": hazard_ratios(terms)}
    )
    shown = shown.assign(p=p_values(terms["p"]), Note=terms["note"])
    caption = "If adjusting for batch takes a hazard ratio towards 1, the score is partly a batch effect."
    yield sources.grid(f"batch-adjusted cox {name}", caption, terms, shown)


def _agreement(sources: Sources, rows: pd.DataFrame) -> Iterator[Part]:
    first = rows.head(3 * _MOST_SHOWN)
    yield sources.drawing("core agreement", "Intraclass correlation, with 95% intervals.", _correlations, first)
    shown = (
        first[["subject", "patients", "images"]]
        .rename(columns=str.capitalize)
        .assign(ICC=numbers(first["icc"]), Note=first["note"])
    )
    yield Group(
        "Table",
        [sources.grid("core agreement", "1 means that a patient's cores are alike.", rows, shown)],
        is_open=False,
    )


def _spreads(rows: pd.DataFrame) -> Figure:
    by_panel = list(rows.groupby("panel", sort=False))
    figure, all_axes = panels(len(by_panel), height=0.8 + 0.18 * rows["batch"].nunique())
    for axes, (title, own) in zip(all_axes, by_panel, strict=True):
        interval_plot(axes, own[_QUARTILES])
        axes.set_yticks(range(len(own)), own["batch"].str[:24])
        axes.set_title(f"{title[:30]}, {wording.p_clause(float(own['kruskal_p'].astype(float).max()))}", size=8)
    return figure


def _correlations(rows: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(1, height=0.7 + 0.19 * len(rows), width=6)
    interval_plot(axes, rows[["icc", "icc_low", "icc_high"]])
    axes.set_yticks(range(len(rows)), rows["subject"].str[:40])
    axes.set(xlabel="Intraclass correlation", xlim=(min(0, rows["icc_low"].min()), 1))
    return figure
