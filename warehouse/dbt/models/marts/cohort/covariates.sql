-- depends_on: {{ ref('settings') }}
with levels as (
    select
        patient_id,
        covariate,
        value_number,
        -- Cohorts may differ in letter case, in writing 1 or 1.0, and in whether they state the order.
        max(value_text) over level as level_text,
        min(level_rank) over level as stated_rank
    from {{ source('raw', 'covariates') }}
    window level as (partition by covariate, regexp_replace(lower(value_text), '^(\d+)[.,]0+$', '\1'))
)

select
    patient_id,
    covariate,
    value_number,
    level_text as value_text,
    if(
        level_text is null,
        null,
        dense_rank() over (partition by covariate order by stated_rank nulls last, lower(level_text) nulls last)
    ) as level_order
from levels
