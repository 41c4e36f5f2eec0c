-- depends_on: {{ ref('settings') }}
select
    raw_image_key,
    image_id,
    patient_id as patient_as_typed,
    source_file,
    file_key,
    microns_per_unit,
    cell_count,
    unplaced_count,
    filtered_count,
    last_row,
    batch,
    excluded_because
from {{ source('raw', 'images') }}
