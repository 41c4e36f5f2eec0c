{{ config(materialized='view') }}

select
    endpoint,
    cohort,
    grouping,
    level,
    level_order,
    logrank_p,
    unnest(columns(steps.*))
from {{ ref('int_cohort_curves') }}
