{{ config(materialized='view') }}

select
    images.key_offset + tiles.source_row as cell_key,
    images.patient_id,
    images.image_id,
    tiles.x_um,
    tiles.y_um,
    images.image_id || '#' || tiles.tile_number as tile_id,
    tiles.tile_number,
    tiles.source_row
from {{ ref('int_tiles') }} as tiles
inner join {{ ref('images') }} as images on tiles.tiles_key = images.tiles_key
