select
    patients.evaluation_key,
    patients.run_id,
    patients.model,
    patients.plugin,
    patients.endpoint,
    patients.cohort,
    patients.patient_id,
    patients.time_months,
    patients.event,
    patients.risk,
    patients.risk_group,
    patients.resamples,
    own.horizon_months,
    1 - own.survival as probability,
    1 - stage.survival as stage_probability
from {{ ref('evaluated_patients') }} as patients
inner join {{ ref('patient_survival') }} as own
    on patients.evaluation_key = own.evaluation_key and patients.patient_id = own.patient_id
left join {{ ref('patient_survival') }} as stage
    on
        patients.stage_run_id = stage.run_id
        and patients.endpoint = stage.endpoint
        and patients.patient_id = stage.patient_id
        and own.horizon_months = stage.horizon_months
