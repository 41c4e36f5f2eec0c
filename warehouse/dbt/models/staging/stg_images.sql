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
-- All cells need the same features, so slides give graphs only in a study without cell tables.
where is_slide != {{ setting('has_cell_tables') }}
