-- depends_on: {{ ref('settings') }}
select
    kind,
    name,
    patient_id as patient_as_typed,
    feature,
    value
from {{ source('raw', 'patient_values') }}
