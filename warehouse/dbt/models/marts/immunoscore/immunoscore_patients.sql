with runs as (
    select
        run_id,
        -- A tuned run names its model in its settings.
        coalesce(settings ->> '$.model.name', plugin) as kind
    from {{ ref('runs') }}
),

-- Standard deviations above the cut-off of the fold that held the patient out. Repeats are averaged.
labels as (
    select
        run_id,
        patient_id,
        if(avg(value order by repeat) > 0, 'high', 'low') as immunoscore_group
    from {{ ref('stg_details') }}
    where kind = 'immunoscore'
    group by all
)

select
    patients.evaluation_key,
    patients.run_id,
    patients.model,
    patients.trained_on,
    patients.endpoint,
    patients.cohort,
    patients.patient_id,
    runs.kind = 'radiomic-immunoscore' as is_radiomic,
    patients.time_months,
    patients.event,
    patients.risk,
    patients.risk_group,
    labels.immunoscore_group
from {{ ref('evaluated_patients') }} as patients
inner join runs on patients.run_id = runs.run_id
left join labels on patients.run_id = labels.run_id and patients.patient_id = labels.patient_id
where runs.kind in ('immunoscore', 'radiomic-immunoscore')
