with schemes as (
    select unnest(schemes, recursive := true) from {{ ref('settings') }}
),

labelled as (
    select
        outcomes.*,
        schemes.*,
        case
            when outcomes.event and outcomes.time_months < schemes.lower_months then 'short'
            when outcomes.time_months > schemes.upper_months then 'long'
            when outcomes.event and schemes.scheme = 'ternary' then 'medium'
            -- One horizon leaves no gap: an event on the day is within it, and so is follow-up that just reaches it.
            when schemes.scheme = 'horizon' and outcomes.time_months = schemes.upper_months
                then if(outcomes.event, 'short', 'long')
        end as label
    from {{ ref('outcomes') }} as outcomes
    cross join schemes
)

select
    patient_id,
    endpoint,
    scheme,
    label,
    case
        when label is not null then null
        when scheme = 'horizon' then 'censored before the horizon'
        when event then 'event between the thresholds'
        when time_months < lower_months then 'censored before the lower threshold'
        else 'censored between the thresholds'
    end as null_reason,
    lower_months,
    upper_months
from labelled
