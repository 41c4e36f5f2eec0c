{{ config(
    materialized='incremental',
    on_schema_change='sync_all_columns',
    pre_hook="{{ drop_departed_images('cells_key') }}"
) }}

with images as (
    select * from {{ ref('int_images') }}
    where {{ is_new_image('cells_key') }}
)

select
    images.cells_key,
    (cells.x_min + cells.x_max) / 2 * images.microns_per_unit as x_um,
    (cells.y_min + cells.y_max) / 2 * images.microns_per_unit as y_um,
    cells.* exclude (raw_image_key, x_min, x_max, y_min, y_max)
from {{ source('raw', 'cells') }} as cells
inner join images on cells.raw_image_key = images.raw_image_key
where cells.x_min + cells.x_max + cells.y_min + cells.y_max is not null
