-- depends_on: {{ ref('settings') }}
with parts as (
    select
        patient_id,
        endpoint,
        event as is_event,
        case unit
            when 'days' then coalesce(time, censored_time) / 30.4375
            when 'weeks' then coalesce(time, censored_time) * 7 / 30.4375
            when 'months' then coalesce(time, censored_time)
            when 'years' then coalesce(time, censored_time) * 12
        end as months
    from {{ source('raw', 'outcomes') }}
)

-- A composite endpoint has several parts. Its event is their first; without one, it is censored when the first is.
-- A part without its status, or an event without its time, could hide an earlier event.
select
    patient_id,
    endpoint,
    if(count(is_event) = count(*), bool_or(is_event), null) as event,
    case
        when bool_or(is_event and months is null) then null
        else coalesce(min(months) filter (is_event), min(months))
    end as time_months
from parts
group by patient_id, endpoint
