with sizes as (
    select
        run_id,
        repeat,
        fold,
        count(*) filter (role = 'train') as n_train,
        count(*) filter (role = 'validation') as n_validation,
        count(*) filter (role = 'test') as n_test
    from {{ ref('stg_run_split') }}
    group by all
)

select
    scales.run_id,
    scales.repeat,
    scales.fold,
    sizes.n_train,
    sizes.n_validation,
    sizes.n_test,
    scales.centre,
    scales.spread,
    scales.cutoff,
    scales.is_fitted,
    scales.is_log_hazard,
    scales.note
from {{ ref('stg_run_scales') }} as scales
left join sizes on scales.run_id = sizes.run_id and scales.repeat = sizes.repeat and scales.fold = sizes.fold
