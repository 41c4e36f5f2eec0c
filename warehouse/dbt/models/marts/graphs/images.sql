select
    images.image_id,
    patients.patient_id,
    coalesce(images.batch, patients.batch) as batch,
    images.source_file,
    images.microns_per_unit,
    images.cell_count,
    (images.cell_count + images.tile_cells - 1) // images.tile_cells as tile_count,
    images.radius_um,
    images.key_offset,
    images.cells_key,
    images.tiles_key,
    images.edges_key
from {{ ref('int_images') }} as images
inner join {{ ref('patients') }} as patients on lower(images.patient_as_typed) = lower(patients.patient_id)
