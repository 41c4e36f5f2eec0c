"""The Cox table."""

import pandas as pd

from cli.report.page import Group, Paragraph, Part, Section, Sources, intervals, label, numbers, p_values


def section(sources: Sources) -> Section:
    parts: list[Part] = []
    for result in sources.results:
        terms = sources.mart("cox_results", result, "row_number")
        starts = ~terms["analysis"].duplicated()
        contrast = terms["level"].astype("string") + " against " + terms["reference"].astype("string")
        shown = pd.DataFrame(
            {
                "Analysis": terms["analysis"].str.replace("tnm", "TNM-").where(starts),
                "Patients": terms["n"].astype("Int64").where(starts),
                "Term": contrast.fillna(terms["covariate"].str.replace("tnm", "TNM-")),
                "Hazard ratio (95% CI)": intervals(terms, "hazard_ratio", "hr_low", "hr_high"),
                "p": p_values(terms["p"]),
                "Apparent C": pd.Series(numbers(terms["apparent_c_index"], 3)).where(starts),
                "Note": terms["note"],
            }
        )
        caption = "Each block is one Cox model. The hazard ratio of risk is for one unit of it."
        grid = sources.grid(f"cox {label(result)}", caption, terms, shown)
        parts.append(Group(label(result), [grid], is_open=result is sources.results[-1]))
    if parts:
        parts.append(Paragraph("An apparent C is that of a Cox fit on its own patients, and so is optimistic."))
    return Section("Cox regression", parts)
