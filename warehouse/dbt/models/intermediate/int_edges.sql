{{ config(materialized='incremental', pre_hook="{{ drop_departed_images('edges_key') }}") }}

with images as (
    select
        cells_key,
        edges_key,
        radius_um,
        row_number() over (order by edges_key) as image_number
    from {{ ref('int_images') }}
    where {{ is_new_image('edges_key') }}
),

-- Square buckets a hair wider than the radius, packed with the image into one integer.
cells as not materialized (
    select
        images.edges_key,
        images.radius_um,
        cells.source_row,
        cells.x_um,
        cells.y_um,
        (images.image_number << 42)
        + floor(cells.x_um / (images.radius_um + 1e-6))::bigint * (1 << 21)
        + floor(cells.y_um / (images.radius_um + 1e-6))::bigint as bucket
    from {{ ref('int_cells') }} as cells
    inner join images on cells.cells_key = images.cells_key
),

-- A cell's own bucket and four of the eight around it, so that each pair is met once.
probes as (
    select
        *,
        unnest([0, 1, (1 << 21) - 1, 1 << 21, (1 << 21) + 1]) as step
    from cells
),

pairs as (
    select
        probes.edges_key,
        probes.radius_um,
        least(probes.source_row, cells.source_row) as src_row,
        greatest(probes.source_row, cells.source_row) as dst_row,
        sqrt(
            (probes.x_um - cells.x_um) * (probes.x_um - cells.x_um)
            + (probes.y_um - cells.y_um) * (probes.y_um - cells.y_um)
        ) as distance_um
    from probes
    inner join cells on probes.bucket + probes.step = cells.bucket and probes.edges_key = cells.edges_key
    where probes.step > 0 or probes.source_row < cells.source_row
)

select
    edges_key,
    src_row,
    dst_row,
    least(distance_um, radius_um) as distance_um
from pairs
-- The allowance keeps a pair that is exactly on the boundary but for rounding.
where distance_um <= radius_um + 1e-9
