{{ config(materialized='view') }}

select
    patients.cohort,
    patients.batch,
    features.patient_id,
    features.feature,
    features.value
from {{ ref('patient_features') }} as features
inner join {{ ref('patients') }} as patients on features.patient_id = patients.patient_id
where features.feature_set = 'composition' and features.value is not null and patients.batch is not null
