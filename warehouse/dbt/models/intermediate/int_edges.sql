{{ config(materialized='incremental', pre_hook="{{ drop_departed_images('edges_key') }}") }}

{% set radius_um = setting('radius_um') ~ '::double' %}

with images as (
    select
        cells_key,
        edges_key,
        row_number() over (order by edges_key) << 42 as first_bucket
    from {{ ref('int_images') }}
    where {{ is_new_image('edges_key') }}
),

-- Square buckets a hair wider than the radius, packed with the image into one integer.
cells as not materialized (
    select
        images.edges_key,
        cells.source_row,
        cells.x_um,
        cells.y_um,
        images.first_bucket
        + floor(cells.x_um / ({{ radius_um }} + 1e-6))::bigint * (1 << 21)
        + floor(cells.y_um / ({{ radius_um }} + 1e-6))::bigint as bucket
    from {{ ref('int_cells') }} as cells
    inner join images on cells.cells_key = images.cells_key
),

-- The later rows of a cell's own bucket, and four of the eight buckets around it: each pair is met once.
steps as (
    select unnest([0, 1, (1 << 21) - 1, 1 << 21, (1 << 21) + 1]::bigint[]) as step
),

probes as (
    select
        cells.edges_key,
        cells.source_row,
        cells.x_um,
        cells.y_um,
        cells.bucket + steps.step as bucket,
        if(steps.step = 0, cells.source_row, -1) as after_row
    from cells
    cross join steps
),

{% set squared_um2 = '(a.x_um - b.x_um) * (a.x_um - b.x_um) + (a.y_um - b.y_um) * (a.y_um - b.y_um)' %}
{% set swap = 'xor(a.source_row, b.source_row) & -(a.source_row < b.source_row)::integer' %}

pairs as (
    select
        a.edges_key,
        -- The lesser and the greater row. `least` and `greatest` branch, which slows the whole join.
        xor(b.source_row, {{ swap }}) as src_row,
        xor(a.source_row, {{ swap }}) as dst_row,
        sqrt({{ squared_um2 }}) as distance_um
    from probes as a
    inner join cells as b on a.bucket = b.bucket and a.after_row < b.source_row
    -- The allowance keeps a pair that is exactly on the boundary but for rounding.
    where {{ squared_um2 }} <= pow({{ radius_um }} + 1e-9, 2)
)

select * from pairs
