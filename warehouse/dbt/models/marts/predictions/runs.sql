with runs as (
    select * from {{ ref('stg_runs') }}
),

used as (
    select
        run_id,
        unnest(map_entries(inputs::json::map (text, text))) as input
    from runs
),

changed as (
    select
        used.run_id,
        string_agg(used.input['key'], ', ' order by used.input['key']) as changed_inputs
    from used
    anti join {{ ref('int_fingerprints') }} as present
        on used.input['key'] = present.input and used.input['value'] = present.fingerprint
    group by used.run_id
),

folds as (
    select
        run_id,
        count(fold) as folds
    from {{ ref('stg_run_scales') }}
    group by run_id
)

select
    runs.run_id,
    runs.model,
    runs.plugin,
    runs.endpoint,
    runs.scheme,
    runs.is_first_fold_only,
    folds.folds,
    changed.run_id is not null as is_stale,
    not is_stale and row_number() over (
        partition by runs.model, runs.endpoint, is_stale order by runs.finished_at desc, runs.run_id asc
    ) = 1 as is_current,
    changed.changed_inputs,
    runs.method,
    runs.missing_values,
    runs.settings::json as settings,
    runs.data_fingerprint,
    runs.finished_at::timestamp as finished_at_utc
from runs
left join folds on runs.run_id = folds.run_id
left join changed on runs.run_id = changed.run_id
