"""Treated against untreated patients within each risk group."""

from collections.abc import Iterator

import pandas as pd

from cli.report.columns import hazard_ratios, once, p_values
from cli.report.kaplan_meier import km_figure
from cli.report.page import Result, Sources, label
from cli.report.parts import Paragraph, Part, Section
from warehouse.statistics.treatment import ALL_STAGES, stratum_name

_WARNING = (
    "Observational: treatment was not assigned at random, and patients had to live long enough to have it. A "
    "difference may reflect who was treated, even after adjustment. Only the interaction test says whether the "
    "benefit differs between risk groups."
)


def section(sources: Sources) -> Section:
    parts = sources.by_model(lambda result: _model(sources, result))
    return Section("Treatment benefit", [Paragraph(_WARNING), *parts] if parts else [])


def _model(sources: Sources, result: Result) -> Iterator[Part]:
    rows = sources.mart("treatment_benefit", result, "stages_order, is_adjusted, risk_group desc")
    if rows.empty:
        return
    analysis = rows["stages"] + rows["is_adjusted"].map({False: "", True: ", adjusted"})
    shown = pd.DataFrame(
        {
            "Patients": once(analysis, analysis),
            "Risk": rows["risk_group"],
            "Treated": rows["n_treated"].astype(str) + " of " + rows["n"].astype(str),
            "Events": rows["events"],
            "Hazard ratio (95% CI)": hazard_ratios(rows),
            "p": p_values(rows["p"]),
            "Interaction p": once(p_values(rows["interaction_p"]), analysis),
            "Note": rows["note"],
        }
    )
    curves = sources.mart("km_strata_curves", result, "stratum desc, level_order, time_months")
    curves = curves[curves["grouping"] == "treatment"]
    chosen = {ALL_STAGES, *map(stratum_name, sources.study.config.evaluation.treatment_stages)}
    drawn = pd.DataFrame({"stratified_by": [name for name in rows["stages"].unique() if name in chosen]}).merge(curves)
    drawn["panel"] = drawn["stratum"].str.capitalize() + ", " + drawn["stratified_by"]
    name = label(result)
    picture = sources.drawing(f"treatment {name}", "Observational.", km_figure, drawn, result["endpoint"], 2)
    yield sources.with_data(picture, curves)
    caption = "Treated against untreated; observational. Adjusted analyses have stage and the covariates."
    yield sources.grid(f"treatment benefit {name}", caption, rows, shown)
