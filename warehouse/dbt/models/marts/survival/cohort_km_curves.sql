{{ config(materialized='view') }}

with steps as (
    select
        * exclude (steps),
        unnest(steps) as step
    from {{ ref('int_cohort_curves') }}
)

select
    endpoint,
    cohort,
    grouping,
    level,
    level_order,
    logrank_p,
    step.*
from steps
