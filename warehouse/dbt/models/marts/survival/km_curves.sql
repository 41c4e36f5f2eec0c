{{ config(materialized='view') }}

with steps as (
    select
        * exclude (steps),
        unnest(steps) as step
    from {{ ref('int_model_curves') }}
    where stratified_by is null
)

select
    run_id,
    model,
    endpoint,
    cohort,
    grouping,
    level,
    level_order,
    logrank_p,
    step.*
from steps
