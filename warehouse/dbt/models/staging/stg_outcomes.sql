-- depends_on: {{ ref('settings') }}
select
    patient_id,
    endpoint,
    event,
    case unit
        when 'days' then coalesce(time, censored_time) / 30.4375
        when 'weeks' then coalesce(time, censored_time) * 7 / 30.4375
        when 'months' then coalesce(time, censored_time)
        when 'years' then coalesce(time, censored_time) * 12
    end as time_months
from {{ source('raw', 'outcomes') }}
