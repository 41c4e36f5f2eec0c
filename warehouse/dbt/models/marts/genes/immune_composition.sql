select
    features.patient_id,
    patients.cohort,
    features.feature as cell_type,
    features.value as fraction
from {{ ref('patient_features') }} as features
inner join {{ ref('patients') }} as patients on features.patient_id = patients.patient_id
where features.feature_set = 'immune' and features.value is not null
