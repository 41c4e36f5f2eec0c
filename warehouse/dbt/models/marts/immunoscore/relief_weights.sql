with details as (
    {{ current_details('relief', 'chosen_count') }}
)

select
    run_id,
    model,
    endpoint,
    repeat,
    fold,
    x::integer as feature_rank,
    name as feature,
    value as weight,
    x <= chosen_x as is_used
from details
