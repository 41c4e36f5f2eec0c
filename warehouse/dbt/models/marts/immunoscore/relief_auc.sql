with details as (
    select
        *,
        max(x) filter (kind = 'chosen_count') over (partition by run_id, repeat, fold) as chosen_count
    from {{ ref('stg_details') }}
    where kind in ('auc', 'chosen_count')
)

select
    details.run_id,
    runs.model,
    runs.endpoint,
    details.repeat,
    details.fold,
    details.x::integer as features,
    details.value as auc,
    details.spread as auc_error,
    details.x = details.chosen_count as is_chosen
from details
inner join {{ ref('runs') }} as runs on details.run_id = runs.run_id
where runs.is_current and details.kind = 'auc'
