"""Who is in the study, and who was left out."""

import pandas as pd

from cli.report.page import Paragraph, Part, Section, Sources

_MOST_EXCLUSIONS_SHOWN = 30


def section(sources: Sources) -> Section:
    parts: list[Part] = [sources.grid("cohort", "Patients, outcomes and stage.", _characteristics(sources))]
    if unavailable := _unavailable_groupings(sources):
        parts.append(Paragraph(unavailable))
    if sources.study.config.cells:
        labels = sources.query("""
            select endpoint as "Endpoint",
                format('{} ({:g} and {:g} months)', scheme, lower_months, upper_months) as "Labels",
                count_if(label is not distinct from 'short') as "Short",
                count_if(label is not distinct from 'medium') as "Medium",
                count_if(label is not distinct from 'long') as "Long",
                count(*) filter (null_reason like 'censored%') as "None: censored",
                count(*) filter (null_reason like 'event%') as "None: event in between"
            from labels group by all order by all
        """).convert_dtypes()
        caption = "Patients without a label are left out of a classifier's loss, but are scored and analysed."
        parts.append(sources.grid("labels", caption, labels))

    exclusions = sources.query("select * from exclusions order by all")
    summary = sources.query(f"""
        select unit as "Unit", sum(n)::bigint as "Number", coalesce(endpoint, excluded_from) as "Left out of",
            reason as "Reason"
        from exclusions group by all order by 2 desc, 1, 3, 4 limit {_MOST_EXCLUSIONS_SHOWN}
    """)
    caption = "What was left out, by the commonest reasons. The file lists each patient and image."
    parts.append(
        sources.grid("exclusions", caption, exclusions, summary) if len(summary) else Paragraph("Nothing was left out.")
    )
    return Section("Cohort", parts)


def _characteristics(sources: Sources) -> pd.DataFrame:
    long = sources.query("""
        with sized as (select *, count(*) over (partition by cohort) as size from patients),
        counts as (
            select cohort, 1 as part, 0 as place, endpoint || ': events' as name, count_if(event) as k, count(*) as size
            from outcomes join patients using (patient_id) group by all
            union all
            select cohort, 2, stage_order, 'Stage ' || coalesce(stage_group, 'unknown'), count(*), size
            from sized where stage_basis = 'group' group by all
            union all
            select cohort, 2, list_position(['T', 'N', 'M'], part), part || coalesce(value::text, ' unknown'),
                count(*), size
            from (
                select cohort, size, unnest(['T', 'N', 'M']) as part, unnest([t_order, n_order, m_order]) as value
                from sized where stage_basis = 'tnm'
            ) group by all
        )
        select cohort, 0 as part, 0 as place, 'Patients' as name, count(*)::text as value from patients group by all
        union all
        select cohort, part, place, name, format('{} of {} ({:.0f}%)', k, size, 100 * k / size) from counts
        union all
        select cohort, 3, place, name, format('{:,}', value)
        from (
            select cohort, unnest([1, 2, 3]) as place, unnest(['Images', 'Tiles', 'Cells']) as name,
                unnest([count(*), sum(tile_count), sum(cell_count)]::bigint[]) as value
            from images join patients using (patient_id) group by cohort
        )
        order by part, place, name
    """)
    cohorts = [entry.cohort for entry in sources.study.config.clinical]
    wide = long.pivot(index="name", columns="cohort", values="value").reindex(long["name"].unique(), columns=cohorts)
    return wide.rename_axis(index="Characteristic", columns=None).reset_index()


def _unavailable_groupings(sources: Sources) -> str:
    counts = sources.query(
        "select count(tnm3) as groups, count(tnm6) as letters, max(stage_basis) as basis from patients"
    )
    groups, letters, basis = counts.iloc[0]
    if pd.isna(basis):
        return "The study has no stage, so no model can be judged against it."
    if not groups:
        return (
            "TNM-2, TNM-3 and TNM-6 are unavailable, as the data has no stage groups. "
            "Stage means T, N and M as ordered covariates."
        )
    return "" if letters else "TNM-6 is unavailable, as the stage groups have no letters."
