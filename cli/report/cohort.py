"""Who is in the study, how long they were followed, and what the clinical factors say by themselves."""

import pandas as pd

from cli.report.characteristics import characteristics
from cli.report.columns import medians, numbers
from cli.report.cox import cox_parts
from cli.report.kaplan_meier import groups_table, km_figure
from cli.report.page import Sources, place
from cli.report.parts import Group, Paragraph, Part, Section

_MOST_EXCLUSIONS_SHOWN = 30
_MOST_CURVES = 10


def section(sources: Sources) -> Section:
    rows = sources.query("""
        select cohort_table.* from cohort_table
        join (select distinct cohort, cohort_order from patients) on patient_group = cohort
        order by row_number, cohort_order
    """)
    parts: list[Part] = [sources.grid("cohort", "Patients by cohort.", rows, characteristics(rows))]
    parts.append(Paragraph(_stage_groupings(sources)))
    follow_up = sources.query("""
        select follow_up.* from follow_up join (select distinct cohort, cohort_order from patients) using (cohort)
        order by cohort_order, endpoint
    """)
    shown = follow_up[["cohort", "endpoint", "n", "events"]].set_axis(
        ["Cohort", "Endpoint", "Patients", "Events"], axis=1
    )
    shown["Median follow-up (95% CI)"] = medians(follow_up)
    shown = shown.assign(Longest=numbers(follow_up["longest_months"], 1), Note=follow_up["note"])
    parts.append(sources.grid("follow-up", "Follow-up in months, by reverse Kaplan-Meier.", follow_up, shown))
    parts += [_labels(sources)] if any(result["scheme"] for result in sources.results) else []
    parts.append(_exclusions(sources))
    parts += [_clinical_factors(sources, row) for row in follow_up.to_dict("records")]
    return Section("Cohort", parts)


def _clinical_factors(sources: Sources, evaluation: dict[str, str]) -> Part:
    def rows(table: str, order: str) -> pd.DataFrame:
        return sources.rows(table, order, endpoint=evaluation["endpoint"], cohort=evaluation["cohort"])

    name, groups = place(evaluation), rows("cohort_km_groups", "curve_number")
    sizes = groups.groupby("grouping", sort=False).size()
    curves = rows("cohort_km_curves", "level_order, time_months")
    curves = pd.DataFrame({"grouping": sizes.index[sizes <= _MOST_CURVES]}).merge(curves)
    curves["panel"] = ("By " + curves["grouping"]).replace("By cohort", "All patients")
    picture = sources.drawing(
        f"kaplan-meier cohort {name}", "Kaplan-Meier curves.", km_figure, curves, evaluation["endpoint"]
    )
    table = groups_table(sources, f"cohort {name}", groups, groups["grouping"])
    parts: list[Part] = [sources.with_data(picture, curves), table]
    terms = rows("cohort_cox", "row_number")
    parts += cox_parts(sources, f"clinical factors {name}", terms) if len(terms) else []
    return Group(f"Survival by clinical factors: {name}", parts, is_open=not sources.results)


def _labels(sources: Sources) -> Part:
    labels = sources.query("""
        select endpoint as "Endpoint",
            format('{} ({:g}', scheme, lower_months)
                || if(lower_months < upper_months, format(' and {:g}', upper_months), '') || ' months)' as "Labels",
            count(*) filter (label = 'short') as "Short",
            count(*) filter (label = 'medium') as "Medium",
            count(*) filter (label = 'long') as "Long",
            count(*) filter (null_reason like 'censored%') as "None: censored",
            count(*) filter (null_reason like 'event%') as "None: event in between"
        from labels group by all order by all
    """)
    caption = "Patients without a label are left out of a classifier's loss, but are scored and analysed."
    return sources.grid("labels", caption, labels)


def _exclusions(sources: Sources) -> Part:
    summary = sources.query(f"""
        select unit as "Unit", sum(n)::bigint as "Number", coalesce(endpoint, excluded_from) as "Left out of",
            reason as "Reason"
        from exclusions group by all order by 2 desc, 1, 3, 4 limit {_MOST_EXCLUSIONS_SHOWN}
    """)
    if summary.empty:
        return Paragraph("Nothing was left out.")
    caption = "What was left out, by the commonest reasons. The file lists each patient and image."
    return sources.grid("exclusions", caption, sources.query("select * from exclusions order by all"), summary)


def _stage_groupings(sources: Sources) -> str:
    groups, letters, basis = sources.query("select count(tnm3), count(tnm6), max(stage_basis) from patients").iloc[0]
    if pd.isna(basis):
        return "The study has no stage, so no model can be judged against it."
    if not groups:
        return (
            "TNM-2, TNM-3 and TNM-6 are unavailable, as the data has no stage groups. "
            "Stage means T, N and M as ordered covariates."
        )
    sixth = "keeps the letters within stages II and III" if letters else "is unavailable, as the stages have no letters"
    return (
        f"TNM-2 sets stages I and II against the later ones, TNM-3 is the stage's numeral, and TNM-6 {sixth}. "
        "They are named after their number of groups in stages I to III; stages 0 and IV can add to it."
    )
