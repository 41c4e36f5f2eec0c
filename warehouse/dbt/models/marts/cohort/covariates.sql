-- depends_on: {{ ref('settings') }}
select
    patient_id,
    covariate,
    value_number,
    value_text
from {{ source('raw', 'covariates') }}
