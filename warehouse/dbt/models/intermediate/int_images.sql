with images as (
    select * from {{ ref('stg_images') }}
    where excluded_because is null
),

-- A cell's key is its row in its file, counted on from the files before it.
files as (
    select
        file_key,
        (sum(max(last_row)) over (order by min(source_file), file_key) - max(last_row))::bigint as key_offset
    from images
    group by file_key
)

select
    images.*,
    files.key_offset,
    hash(concat_ws('/', images.raw_image_key, images.microns_per_unit)) as cells_key,
    hash(concat_ws('/', cells_key, settings.tile_cells)) as tiles_key,
    hash(concat_ws('/', cells_key, settings.radius_um)) as edges_key,
    settings.tile_cells,
    settings.radius_um
from images
inner join files on images.file_key = files.file_key
cross join {{ ref('settings') }} as settings
