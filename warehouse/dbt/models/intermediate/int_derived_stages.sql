with patients as (
    select * from {{ ref('stg_patients') }}
    -- Clinical and post-treatment stages have other tables.
    where coalesce(stage_prefix, 'p') = 'p'
),

-- A bare T4 fits both the T4a and the T4b row, and T2a fits a table that has only T2.
candidates as (
    select
        patients.patient_id,
        tnm_groups.stage_group,
        stage_groups.tnm3 as major
    from patients
    inner join {{ ref('tnm_groups') }} as tnm_groups
        on
            patients.site = tnm_groups.site
            and patients.edition = tnm_groups.edition
            {% for part in ('t', 'n', 'm') %}
                and (
                    tnm_groups.{{ part }} is null
                    or starts_with(tnm_groups.{{ part }}, patients.{{ part }})
                    or starts_with(patients.{{ part }}, tnm_groups.{{ part }})
                )
            {% endfor %}
    inner join {{ ref('stage_groups') }} as stage_groups on tnm_groups.stage_group = stage_groups.stage_group
)

select
    patient_id,
    case
        when count(distinct stage_group) = 1 then min(stage_group)
        when count(distinct rtrim(stage_group, '123')) = 1 then min(rtrim(stage_group, '123'))
        when count(distinct major) = 1 then min(major)
    end as derived_group
from candidates
group by patient_id
