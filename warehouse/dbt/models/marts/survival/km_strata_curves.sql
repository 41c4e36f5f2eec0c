{{ config(materialized='view') }}

with steps as (
    select
        * exclude (steps),
        unnest(steps) as step
    from {{ ref('int_model_curves') }}
    where stratified_by is not null
)

select
    run_id,
    model,
    endpoint,
    cohort,
    grouping,
    stratified_by,
    stratum,
    level,
    level_order,
    logrank_p,
    step.*
from steps
