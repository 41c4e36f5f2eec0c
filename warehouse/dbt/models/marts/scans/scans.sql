-- depends_on: {{ ref('settings') }}
select
    patient_id,
    source_file,
    tumour_crop,
    lung_key
from {{ source('raw', 'scans') }}
