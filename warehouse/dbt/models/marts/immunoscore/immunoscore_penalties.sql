with details as (
    {{ current_details('deviance', 'chosen_penalty') }}
)

select
    run_id,
    model,
    endpoint,
    repeat,
    fold,
    x as penalty,
    value as deviance,
    spread as deviance_error,
    x = chosen_x as is_chosen
from details
