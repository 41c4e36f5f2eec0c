select
    patient_id,
    'composition' as feature_set,
    feature,
    value
from {{ ref('int_composition') }}
