{{ config(materialized='view') }}

select
    md5(own.evaluation_key || other.evaluation_key) as evaluation_key,
    own.run_id,
    own.model,
    other.run_id as other_run_id,
    other.model as other_model,
    own.endpoint,
    own.cohort,
    own.patient_id,
    own.time_months,
    own.event,
    own.resamples,
    own.risk,
    other.risk as other_risk
from {{ ref('evaluated_patients') }} as own
inner join {{ ref('evaluated_patients') }} as other
    on own.endpoint = other.endpoint and own.patient_id = other.patient_id
-- Each pair once, with stage as the other model.
where
    { 'is_model': own.plugin != 'stage', 'model': own.model, 'run_id': own.run_id }
    > { 'is_model': other.plugin != 'stage', 'model': other.model, 'run_id': other.run_id }
