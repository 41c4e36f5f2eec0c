"""What there is to publish: each final model's formula and cut-off, and how stable a lasso's choice was."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from cli.report.columns import numbers, once
from cli.report.nomogram import nomogram_parts
from cli.report.page import Sources
from cli.report.panels import panels
from cli.report.parts import Group, Paragraph, Part, Section
from cli.report.style import COLOURS

_MOST_TERMS_SPELT_OUT = 15
_MOST_FEATURES_DRAWN = 30


def section(sources: Sources) -> Section:
    runs = sources.query("""
        select * from runs join run_folds using (run_id) where is_current and fold is null order by finished_at_utc
    """).to_dict("records")
    groups: list[Part] = [
        Group(
            f"{run['model']} on {run['endpoint']}",
            list(_model(sources, run)),
            run is runs[-1] or run["plugin"] == "nomogram",
        )
        for run in runs
    ]
    note = Paragraph(
        "A final model is fitted on all development patients. It is the one to publish and to apply to new patients. "
        "The results above are those of its method, on held-out patients."
    )
    return Section("Final models", [note, *groups] if groups else [])


def _model(sources: Sources, run: dict[str, Any]) -> Iterator[Part]:
    name = f"{run['model']} {run['endpoint']}"
    terms = sources.rows("model_terms", "term_order", run_id=run["run_id"])
    notes = sources.query("select note from run_folds where run_id = ? and fold is not null", run["run_id"])["note"]
    empty = Counter(note for note in notes.dropna() if note.startswith("empty"))
    text = f"{run['note'][:1].upper()}{run['note'][1:]}. " if run["note"] else ""
    text += "".join(f"In {count} of {len(notes)} folds: {note}. " for note, count in empty.items())
    yield Paragraph(text + _cut_off(sources, run))
    if len(terms):
        yield from _formula(sources, run, name, terms)
    yield from nomogram_parts(sources, run["run_id"], name)

    selection = sources.rows("feature_selection", "folds_chosen desc, feature", run_id=run["run_id"])
    if len(selection):
        picture = sources.drawing(
            f"feature selection {name}", "How often the lasso chose each feature.", _selection, selection
        )
        yield sources.with_data(picture, selection)


def _cut_off(sources: Sources, run: dict[str, Any]) -> str:
    if run["plugin"] == "stage" and not run["is_fitted"]:
        sql = "select arg_min(stage_group, stage_order) from patients where stage_order > ?"
        lowest = sources.query(sql, run["cutoff"]).iloc[0, 0]
        return f"High risk is stage {lowest} or above." if pd.notna(lowest) else "All patients have one stage."
    if (run["note"] or "").startswith("empty"):
        return "Every patient gets the same risk."
    centred = f"(score {-centre:+.6g})" if (centre := round(run["centre"], 9)) else "score"
    risk = f" Risk is {centred} / {run['spread']:.6g}." if run["is_fitted"] else ""
    weights = (
        f" Its weights are in runs/{run['run_id']}/final/model."
        if run["is_fitted"] and not run["is_log_hazard"]
        else ""
    )
    return f"High risk is a score above {run['cutoff']:.6g}.{risk}{weights}"


def _formula(sources: Sources, run: dict[str, Any], name: str, terms: pd.DataFrame) -> Iterator[Part]:
    constant = -terms.groupby("variable")["centre"].first().sum()
    used = terms[terms["coefficient"] != 0]
    formula = f"Score = {constant:.6g}"
    if len(used) <= _MOST_TERMS_SPELT_OUT:
        for term in used.itertuples():
            factor = term.variable if pd.isna(term.level) else f"[{term.variable} is {term.level}]"
            formula += f" {'+' if term.coefficient > 0 else '−'} {abs(term.coefficient):.6g} × {factor}"
    else:
        formula += " + the sum of each coefficient below times its value"
    baselines = sources.rows("model_baselines", run_id=run["run_id"]).dropna(subset="survival")
    listed = ", ".join(f"{row.survival:.4f} at {row.horizon_months:g} months" for row in baselines.itertuples())
    yield Paragraph(f"{formula}." + (f" Survival is S ^ exp(score), where S is {listed}." if listed else ""))
    shown = pd.DataFrame({"Variable": once(terms["variable"], terms["variable"]), "Level": terms["level"]})
    shown["Coefficient"] = terms["coefficient"].map("{:.6g}".format)
    shown["For one standard deviation"] = numbers(terms["standardised"], 3)
    yield Group("Coefficients", [sources.grid(f"formula {name}", "Log hazard ratios.", terms, shown)], is_open=False)


def _selection(rows: pd.DataFrame) -> Figure:
    rows = rows.head(_MOST_FEATURES_DRAWN)
    figure, (shares, weights) = panels(2, height=0.8 + 0.19 * len(rows), width=4.2)
    coefficients = rows["mean_standardised"].astype(float).fillna(0)
    colours = [COLOURS[1] if value > 0 else COLOURS[0] for value in coefficients]
    for axes, values in ((shares, rows["share_chosen"]), (weights, coefficients)):
        axes.barh(range(len(rows)), values, color=colours)
        axes.set_ylim(len(rows) - 0.4, -0.6)
    shares.set_yticks(range(len(rows)), rows["feature"].str[:40])
    shares.set(xlabel=f"Share of {rows['folds'].iloc[0]} folds", xlim=(0, 1))
    weights.set(xlabel="Mean coefficient for one SD (above 0 is worse)", yticks=[])
    return figure
