-- depends_on: {{ ref('settings') }}
select
    patient_id,
    covariate,
    value_number,
    value_text,
    if(value_text is null, null, dense_rank() over (partition by covariate order by lower(value_text))) as level_order
from {{ source('raw', 'covariates') }}
