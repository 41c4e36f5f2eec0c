with own as (
    select
        scored.*,
        (scored.score - scales.centre) / scales.spread as risk,
        scales.is_log_hazard,
        scales.is_fitted
    from {{ ref('stg_run_references') }} as scored
    inner join {{ ref('stg_run_scales') }} as scales
        on
            scored.run_id = scales.run_id
            and scored.repeat = scales.repeat
            and scored.fold is not distinct from scales.fold
),

finals as (
    select distinct run_id from own
    where fold is null
),

-- A network's final ensemble has trained on everyone, so it borrows its folds' validation patients.
borrowed as (
    select
        run_id,
        1 as repeat,
        patient_id,
        avg(risk order by own.repeat, own.fold) as risk,
        false as is_log_hazard,
        true as is_fitted
    from own
    anti join finals using (run_id)
    group by run_id, patient_id
),

everyone as (
    select * from own
    union all by name
    select * from borrowed
)

select
    everyone.run_id,
    runs.model,
    outcomes.endpoint,
    everyone.repeat,
    everyone.fold,
    everyone.patient_id,
    everyone.score,
    everyone.risk,
    outcomes.time_months,
    outcomes.event,
    everyone.is_log_hazard and outcomes.endpoint = runs.endpoint as is_own_log_hazard,
    runs.plugin = 'stage' and not everyone.is_fitted as is_stage_order
from everyone
inner join {{ ref('runs') }} as runs on everyone.run_id = runs.run_id
inner join {{ ref('outcomes') }} as outcomes on everyone.patient_id = outcomes.patient_id
where runs.is_current
