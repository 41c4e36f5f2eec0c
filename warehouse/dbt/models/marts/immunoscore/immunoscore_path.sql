select
    details.run_id,
    runs.model,
    runs.endpoint,
    details.repeat,
    details.fold,
    details.x as penalty,
    details.name as cell_type,
    details.value as coefficient
from {{ ref('stg_details') }} as details
inner join {{ ref('runs') }} as runs on details.run_id = runs.run_id
where runs.is_current and details.kind = 'coefficient'
