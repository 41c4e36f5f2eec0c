-- depends_on: {{ ref('settings') }}
select
    patient_id,
    node_number,
    features
from {{ source('raw', 'lung_nodes') }}
