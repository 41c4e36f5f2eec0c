with stage_groups as (
    select * from {{ ref('stage_groups') }}
),

staged as (
    select
        patients.*,
        derived.derived_group,
        coalesce(reported.stage_group, derived.derived_group) as stage_group,
        -- III and IIIA agree, as one only says more than the other.
        reported.tnm3 != implied.tnm3
        or not (
            starts_with(reported.stage_group, implied.stage_group)
            or starts_with(implied.stage_group, reported.stage_group)
        ) as stage_disagrees
    from {{ ref('stg_patients') }} as patients
    left join {{ ref('int_derived_stages') }} as derived on patients.patient_id = derived.patient_id
    left join stage_groups as reported on patients.reported_group = reported.stage_group
    left join stage_groups as implied on derived.derived_group = implied.stage_group
),

basis as (
    select
        case
            when 2 * count(stage_group) > count(coalesce(stage_group, t, n, m)) then 'group'
            when count(coalesce(t, n, m)) > 0 then 'tnm'
        end as stage_basis
    from staged
    where cohort_role = 'development'
)

select
    staged.patient_id,
    staged.cohort,
    staged.cohort_role,
    staged.cohort_order,
    coalesce(staged.batch, batches.batch) as batch,
    staged.is_treated,
    staged.stage_group,
    stage_groups.stage_order,
    stage_groups.tnm2,
    stage_groups.tnm3,
    -- If no stage II or III of a cohort has its letter, TNM-6 would be left with stages I and IV alone.
    case
        when bool_or(stage_groups.tnm6 != stage_groups.tnm3) over (partition by staged.cohort) then stage_groups.tnm6
    end as tnm6,
    staged.t,
    staged.n,
    staged.m,
    case when staged.t = 'is' then 0 else left(staged.t, 1)::integer end as t_order,
    left(staged.n, 1)::integer as n_order,
    left(staged.m, 1)::integer as m_order,
    staged.site,
    staged.edition,
    staged.stage_prefix,
    staged.stage_as_typed,
    staged.derived_group,
    coalesce(staged.stage_disagrees, false) as stage_disagrees,
    basis.stage_basis
from staged
cross join basis
left join {{ ref('int_patient_batches') }} as batches on staged.patient_id = batches.patient_id
left join stage_groups on staged.stage_group = stage_groups.stage_group
