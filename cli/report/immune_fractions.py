"""Immune fractions, and the genes that go with a risk group."""

from collections.abc import Iterator

import pandas as pd

from cli.report import immune_figures, measurements
from cli.report.columns import numbers, p_values
from cli.report.page import Sources
from cli.report.parts import Group, Paragraph, Part, Section
from warehouse.config.genes import ExpressionSource

_LEVEL = 0.05
_MOST_ROWS, _MOST_CELL_TYPES = 20, 40


def section(sources: Sources) -> Section:
    parts = list(_composition(sources))
    runs = sources.query("""
        select distinct groups.run_id, groups.cohort, groups.model, trained_on, cohort_order, finished_at_utc
        from immune_groups as groups join runs using (run_id) join patients using (patient_id)
        order by finished_at_utc, groups.run_id, cohort_order
    """)
    groups = []
    for run in runs.itertuples():
        name = f"{run.model}, {run.trained_on}, {run.cohort}"
        if found := list(_by_group(sources, name, run.run_id, run.cohort)):
            groups.append((f"High against low {run.model} (trained on {run.trained_on}), cohort {run.cohort}", found))
    parts += [Group(title, found, is_open=place == 0) for place, (title, found) in enumerate(groups)]
    return Section("Immune fractions", parts)


def _composition(sources: Sources) -> Iterator[Part]:
    rows = sources.query("select * from immune_composition order by cohort, patient_id, cell_type")
    if rows.empty:
        return
    yield Paragraph(measurements.fractions(sources))
    fits = sources.query("select * from immune_fits order by cohort, patient_id")
    if len(fits):
        cohorts = fits.assign(is_fitted=fits["p_value"] < _LEVEL).groupby("cohort")
        counts = zip(cohorts["is_fitted"].sum(), cohorts["p_value"].count(), strict=True)
        shown = pd.DataFrame({"Patients": cohorts.size()}).reset_index(names="Cohort")
        shown["Median correlation"] = numbers(cohorts["correlation"].median())
        shown["Median RMSE"] = numbers(cohorts["rmse"].median())
        shown[f"With p < {_LEVEL}"] = [f"{found} of {tested}" if tested else "not tested" for found, tested in counts]
        caption = (
            "How well the fitted mixtures match the measured levels. Where they match poorly, the fractions mean "
            "little. No patient is left out for that."
        )
        yield sources.grid("immune fits", caption, fits, shown)
    # One order for all cohorts, so that a cell type keeps its colour.
    order = rows.groupby("cell_type")["fraction"].mean().sort_values(ascending=False, kind="stable").index.tolist()
    for cohort, own in rows.groupby("cohort"):
        caption = f"Composition of cohort {cohort}: a bar for each patient, in order of {order[0]}."
        picture = sources.drawing(f"immune composition {cohort}", caption, immune_figures.composition, own, order)
        yield sources.with_data(picture, own)


def _by_group(sources: Sources, name: str, run_id: str, cohort: str) -> Iterator[Part]:
    def mart(table: str, order: str) -> pd.DataFrame:
        return sources.rows(table, order, run_id=run_id, cohort=cohort)

    patients = mart("immune_groups", "patient_id")[["patient_id", "risk", "risk_group"]]
    if len(patients) > 1 and patients["risk"].nunique() == 1:
        yield Paragraph("The score is the same for every patient, so there are no groups to compare.")
        return
    if len(tested := mart("immune_group_fractions", "p, cell_type")):
        yield from _fractions(sources, name, tested, patients)
    if len(checkpoints := mart("checkpoint_correlations", "r, gene")):
        yield from _checkpoints(sources, name, checkpoints)
    if (settings := sources.study.config.expression) and len(genes := mart("differential_expression", "p, gene")):
        yield from _differences(sources, name, genes, settings)


def _fractions(sources: Sources, name: str, tested: pd.DataFrame, patients: pd.DataFrame) -> Iterator[Part]:
    if tested["p"].isna().all():
        yield Paragraph(f"Fractions were not compared: {tested['note'].iloc[0]}.")
        return
    rows = sources.query("select patient_id, cell_type, fraction from immune_composition order by all").merge(patients)
    drawn = tested[:_MOST_CELL_TYPES]
    caption = (
        f"Fractions in the held-out groups ({tested['n_high'].max()} high, {tested['n_low'].max()} low): medians, "
        f"quartiles and the 5th to 95th centiles. {(tested['q'] < _LEVEL).sum()} of {tested['p'].count()} cell types "
        f"differ at q < {_LEVEL} (Mann-Whitney, Benjamini-Hochberg); r is Pearson's, with the score. The score was "
        "learnt from these cell types, so the differences describe it and do not validate it."
    )
    picture = sources.drawing(f"immune fractions by group {name}", caption, immune_figures.by_group, rows, drawn)
    yield sources.with_data(picture, tested)


def _checkpoints(sources: Sources, name: str, rows: pd.DataFrame) -> Iterator[Part]:
    if len(drawn := rows.dropna(subset="r")[:_MOST_CELL_TYPES]):
        caption = "Pearson's correlation of the held-out score with checkpoint genes' log2 levels, with 95% intervals."
        picture = sources.drawing(f"checkpoint genes {name}", caption, immune_figures.checkpoints, drawn)
        yield sources.with_data(picture, rows)
    for note, own in rows.groupby("note"):
        yield Paragraph(f"No correlation for {', '.join(own['gene'])}: {note}.")


def _differences(sources: Sources, name: str, rows: pd.DataFrame, settings: ExpressionSource) -> Iterator[Part]:
    if rows["p"].isna().all():
        note = rows["note"].fillna("no gene has levels in both groups").iloc[0]
        yield Paragraph(f"Expression was not compared: {note.removesuffix('.')}.")
        return
    most_q, least_change = settings.max_adjusted_p, settings.min_log_fold_change
    found = rows.dropna(subset="change")
    scale = rows["scale"].iloc[0]
    levels = {"linear": "log2(level + 1)", "log2": "levels taken to be log2"}.get(scale, f"{scale} levels made log2")
    caption = (
        f"Of {rows['p'].count():,} genes, {(found['change'] == 'up').sum():,} are higher in the high group and "
        f"{(found['change'] == 'down').sum():,} lower, at an adjusted p below {most_q:g} and a log2 fold change of at "
        f"least {least_change:g}; {(rows['q'] < most_q).sum():,} pass the first threshold alone. The test is limma's "
        f"moderated t on {levels}, for {rows['n_high'].max()} high and {rows['n_low'].max()} low patients."
    )
    drawn = rows[["gene", "log_fold_change", "p", "q", "change"]].dropna(subset="p")
    picture = sources.drawing(f"volcano {name}", caption, immune_figures.volcano, drawn, most_q, least_change)
    yield sources.with_data(picture, rows)
    if len(top := found[:_MOST_ROWS]):
        shown = pd.DataFrame({"Gene": top["gene"], "log2 fold change": numbers(top["log_fold_change"])})
        shown = shown.assign(**{"t": numbers(top["t"], 1), "Adjusted p": p_values(top["q"])})
        yield sources.grid(
            f"differing genes {name}",
            f"The first {len(top)} of the {len(found):,} genes that differ, by p.",
            found,
            shown,
        )
