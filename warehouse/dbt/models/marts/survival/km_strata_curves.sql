{{ config(materialized='view') }}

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
    unnest(columns(steps.*))
from {{ ref('int_model_curves') }}
where stratified_by is not null
