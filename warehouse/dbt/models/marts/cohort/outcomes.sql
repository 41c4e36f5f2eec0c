select
    patient_id,
    endpoint,
    time_months,
    event
from {{ ref('stg_outcomes') }}
where time_months is not null and event is not null
