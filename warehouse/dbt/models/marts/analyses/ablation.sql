with changes as (
    select
        *,
        c_index - max(c_index) filter (kind = 'all features') over (partition by run_id, seed) as c_change
    from {{ ref('stg_ablation') }}
)

select
    runs.run_id,
    runs.model,
    runs.endpoint,
    concat_ws(' ', changes.kind, nullif(changes.marker, '')) as variant,
    nullif(changes.marker, '') as marker,
    count(*) as seeds,
    avg(changes.c_index) as c_index,
    avg(changes.c_change) as c_change,
    stddev_samp(changes.c_change) as c_change_sd,
    any_value(changes.change_low) as c_change_low,
    any_value(changes.change_high) as c_change_high,
    list(changes.c_change order by changes.seed) as c_change_by_seed
from changes
inner join {{ ref('runs') }} as runs on changes.run_id = runs.run_id
where runs.is_current
group by runs.run_id, runs.model, runs.endpoint, changes.kind, changes.marker
