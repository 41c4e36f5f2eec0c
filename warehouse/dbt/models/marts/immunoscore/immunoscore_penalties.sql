with details as (
    select
        *,
        max(x) filter (kind = 'chosen_penalty') over (partition by run_id, repeat, fold) as chosen_penalty
    from {{ ref('stg_details') }}
    where kind in ('deviance', 'chosen_penalty')
)

select
    details.run_id,
    runs.model,
    runs.endpoint,
    details.repeat,
    details.fold,
    details.x as penalty,
    details.value as deviance,
    details.spread as deviance_error,
    details.x = details.chosen_penalty as is_chosen
from details
inner join {{ ref('runs') }} as runs on details.run_id = runs.run_id
where runs.is_current and details.kind = 'deviance'
