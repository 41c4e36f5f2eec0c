"""Forest plots of high against low risk within subgroups."""

from collections.abc import Iterator

import pandas as pd

from cli import wording
from cli.report.columns import spelt
from cli.report.page import Result, Sources, label
from cli.report.panels import hazard_forest
from cli.report.parts import Part, Section


def section(sources: Sources) -> Section:
    return Section("Subgroups", sources.by_model(lambda result: _model(sources, result)))


def _model(sources: Sources, result: Result) -> Iterator[Part]:
    effects = sources.mart("subgroup_effects", result, "row_number")
    if effects.empty:
        return
    counts = [f" ({events}/{n})" for events, n in zip(effects["events"], effects["n"], strict=True)]
    names = spelt(effects["variable"]) + (": " + effects["level"].astype("string")).fillna("") + counts
    tests = pd.Series([f"interaction {wording.p_clause(p)}" if pd.notna(p) else "" for p in effects["interaction_p"]])
    marks = effects["note"].notna().map({True: "† ", False: ""})
    rows = effects.assign(name=names, remark=marks + tests.where(~effects["variable"].duplicated(), ""))
    caption = "Events and patients are in brackets. Interaction tests are not adjusted for their number."
    if notes := sorted(set(effects["note"].dropna())):
        caption += f" † {'; '.join(notes)}."
    picture = sources.drawing(
        f"subgroups {label(result)}", caption, hazard_forest, rows, "Hazard ratio, high against low risk"
    )
    yield sources.with_data(picture, effects)
