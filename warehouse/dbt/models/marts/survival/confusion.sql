select
    run_id,
    model,
    endpoint,
    cohort,
    level,
    label,
    predicted,
    count(*) as n
from {{ ref('int_classified') }}
group by all
