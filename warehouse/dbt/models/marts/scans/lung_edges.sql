-- depends_on: {{ ref('settings') }}
select
    patient_id,
    src,
    dst
from {{ source('raw', 'lung_edges') }}
