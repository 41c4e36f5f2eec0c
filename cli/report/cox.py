"""Cox tables, each with the forest plot of its fullest model."""

import pandas as pd

from cli import wording
from cli.report.columns import hazard_ratios, numbers, once, p_values, spelt
from cli.report.page import Sources, label
from cli.report.panels import hazard_forest
from cli.report.parts import Part, Section

_CAPTION = (
    "Each block is one Cox model. The hazard ratio of a number is for one unit of it. A small PH p says that the "
    "hazard ratio changes with time. An apparent C is that of a fit on its own patients, and so is optimistic."
)


def section(sources: Sources) -> Section:
    return Section(
        "Cox regression",
        sources.by_model(
            lambda result: cox_parts(sources, label(result), sources.mart("cox_results", result, "row_number"))
        ),
    )


def cox_parts(sources: Sources, name: str, terms: pd.DataFrame) -> list[Part]:
    contrast = ": " + terms["level"].astype("string") + " against " + terms["reference"].astype("string")
    terms_named = terms.assign(name=spelt(terms["covariate"]) + contrast.fillna(""))
    # The groupings that the data cannot give are said once, not in each analysis that has them.
    shown_terms = terms_named[terms["n"].notna() | ~terms["is_multivariable"]]
    analysis = shown_terms["analysis"]
    shown = pd.DataFrame(
        {
            "Analysis": once(spelt(analysis), analysis),
            "Patients": once(shown_terms["n"].astype("Int64"), analysis),
            "Term": shown_terms["name"],
            "Hazard ratio (95% CI)": hazard_ratios(shown_terms),
            "p": p_values(shown_terms["p"]),
            "PH p": p_values(shown_terms["ph_p"]),
            "Apparent C": once(numbers(shown_terms["apparent_c_index"], 3), analysis),
            "Note": shown_terms["note"],
        }
    )
    parts: list[Part] = [sources.grid(f"cox {name}", _CAPTION, terms, shown)]
    estimated = terms_named[
        terms["hazard_ratio"].notna() & terms["is_multivariable"] & ~terms["analysis"].str.endswith("batch")
    ]
    if len(estimated):
        fullest = terms_named[terms["analysis"] == estimated["analysis"].iloc[-1]]
        remarks = [wording.p_clause(p) if pd.notna(p) else "not estimable" for p in fullest["p"]]
        caption = f"The model of {spelt(fullest['analysis']).iloc[0]}."
        parts.insert(
            0, sources.drawing(f"cox {name}", caption, hazard_forest, fullest.assign(remark=remarks), "Hazard ratio")
        )
    return parts
