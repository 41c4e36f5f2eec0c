select
    patient_values.kind,
    patient_values.name,
    patients.patient_id,
    patient_values.feature,
    patient_values.value
from {{ ref('stg_patient_values') }} as patient_values
inner join {{ ref('patients') }} as patients on lower(patient_values.patient_as_typed) = lower(patients.patient_id)
