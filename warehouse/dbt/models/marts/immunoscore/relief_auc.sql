with details as (
    {{ current_details('auc', 'chosen_count') }}
)

select
    run_id,
    model,
    endpoint,
    repeat,
    fold,
    x::integer as features,
    value as auc,
    spread as auc_error,
    x = chosen_x as is_chosen
from details
