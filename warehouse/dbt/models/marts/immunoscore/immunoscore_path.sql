with details as (
    {{ current_details('coefficient') }}
)

select
    run_id,
    model,
    endpoint,
    repeat,
    fold,
    x as penalty,
    name as cell_type,
    value as coefficient
from details
