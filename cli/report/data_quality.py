"""The checks that the files passed, and the flow from what was read to what is analysed."""

import pandas as pd

from cli.report.page import Sources
from cli.report.parts import Part, Section
from cli.results import all_endpoints

# A patient whom `include` leaves out is not in `patients`, so the flow starts from the sum of the two.
_PATIENT_FLOW = """
    with not_included as (
        select reason, count(*) as n from exclusions
        where unit = 'patient' and starts_with(reason, 'does not meet `include`') group by all
    ),
    steps as (
        select 1 as place, 'In the clinical tables' as name,
            (select count(*) from patients) + (select coalesce(sum(n), 0) from not_included) as n
        union all
        select 2, 'Left out: ' || reason, -n from not_included
        union all
        select 3, 'Left out: ' || reason, -count(*) from exclusions
        where unit = 'patient' and endpoint = $1 group by reason
        union all
        select 4, 'With a time and a status', count(*) from outcomes where endpoint = $1
        union all
        select 3, 'Left out: their cohort lacks this endpoint', -count(*)
        from patients anti join (from staging.stg_outcomes where endpoint = $1) using (patient_id)
        having count(*) > 0
        union all
        select 5, format('Of these, left out of {}: {}', excluded_from, reason), count(distinct patient_id)
        from exclusions semi join (from outcomes where endpoint = $1) using (patient_id)
        where unit = 'patient' and exclusions.endpoint is null group by excluded_from, reason
    )
    select name as "Step", n::bigint as "Patients" from steps order by place, abs(n) desc, name
"""
_TISSUE_FLOW = """
    select name as "Step", images::bigint as "Images", cells::bigint as "Cells"
    from (
        select 1 as place, 'In the cell tables' as name, count(*) as images,
            sum(cell_count + unplaced_count + filtered_count) as cells
        from staging.stg_images
        union all
        select if(unit = 'image', 2, 3), format('{}s left out: {}', if(unit = 'image', 'Image', 'Cell'), reason),
            -count_if(unit = 'image'), -sum(cells)
        from exclusions where unit in ('image', 'cell') and excluded_from = 'everything' group by unit, reason
        union all
        select 4, 'Used', count(*), sum(cell_count) from images
    )
    order by place, cells, name
"""


def section(sources: Sources) -> Section:
    parts: list[Part] = [
        sources.grid(f"flow {endpoint}", f"The flow of patients for the endpoint {endpoint}.", flow)
        for endpoint in all_endpoints(sources.study)
        for flow in [sources.query(_PATIENT_FLOW, endpoint)]
    ]
    if sources.study.config.cells:
        parts.append(sources.grid("flow of cells", "The flow of images and cells.", sources.query(_TISSUE_FLOW)))
    disagreeing = sources.query("""
        select patient_id as "Patient", stage_as_typed as "As typed", stage_group as "Reported, and used",
            derived_group as "From T, N and M"
        from patients where stage_disagrees order by all
    """)
    if len(disagreeing):
        caption = f"{len(disagreeing):,} reported stages disagree with T, N and M. The file lists them all."
        parts.append(sources.grid("stage disagreements", caption, disagreeing, disagreeing.head(10)))
    checks = sources.query("select * from data_checks order by suite, requirement")
    parts.append(sources.grid("checks", "The files passed each of these checks.", checks, _by_requirement(checks)))
    return Section("Data quality", parts)


def _by_requirement(checks: pd.DataFrame) -> pd.DataFrame:
    """One row for a check that was run on each of many files."""
    grouped = checks.groupby("requirement", sort=False)
    places = grouped["suite"].agg(lambda names: ", ".join(names) if len(names) < 4 else f"{len(names):,} tables")
    summary = {"Checked in": places, "Rows": grouped["rows_checked"].sum()}
    return pd.DataFrame(summary).rename_axis("Requirement").reset_index()
