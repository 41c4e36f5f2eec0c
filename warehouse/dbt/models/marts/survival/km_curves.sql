{{ config(materialized='view') }}

select
    run_id,
    model,
    endpoint,
    cohort,
    grouping,
    level,
    level_order,
    logrank_p,
    unnest(columns(steps.*))
from {{ ref('int_model_curves') }}
where stratified_by is null
