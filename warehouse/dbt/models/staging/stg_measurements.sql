-- depends_on: {{ ref('settings') }}
select
    stored_as,
    feature as measurement,
    marker,
    is_category,
    position as column_number,
    is_patient_level,
    levels
from {{ source('raw', 'measurements') }}
