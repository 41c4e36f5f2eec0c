-- depends_on: {{ ref('int_spatial_images') }}
{{ config(
    materialized='incremental',
    pre_hook=["{{ drop_departed_images('spatial_key', 'int_spatial_images') }}", "{{ join_as_written() }}"],
    post_hook="{{ join_freely() }}"
) }}

-- A type that fills much of an image forms regions, not aggregates.
with minorities as (
    select * from {{ ref('int_type_sums') }}
    where {{ is_new_image('spatial_key') }} and 3 * cells <= image_cells
),

masks as (
    select
        spatial_key,
        bit_or(1::ubigint << type_number::ubigint) as types
    from minorities
    group by spatial_key
),

cells as (
    select
        cells.spatial_key,
        cells.edges_key,
        cells.source_row,
        cells.types & masks.types as types
    from {{ ref('int_cell_profiles') }} as cells
    inner join masks on cells.spatial_key = masks.spatial_key
    where (cells.types & masks.types) != 0
),

ends as (
    select
        a.spatial_key,
        a.types & b.types as types,
        unnest([edges.src_row, edges.dst_row]) as source_row
    from {{ ref('int_edges') }} as edges
    inner join cells as a on edges.edges_key = a.edges_key and edges.src_row = a.source_row
    inner join cells as b on edges.edges_key = b.edges_key and edges.dst_row = b.source_row
    where (a.types & b.types) != 0
),

surrounded as (
    select
        ends.spatial_key,
        minorities.type_number
    from ends
    inner join minorities on ends.spatial_key = minorities.spatial_key
    where ((ends.types >> minorities.type_number::ubigint) & 1) = 1
    group by ends.spatial_key, minorities.type_number, ends.source_row
    having count(*) >= 4
),

counted as (
    select
        minorities.spatial_key,
        minorities.type_number,
        minorities.cells,
        2 * contacts.expected / greatest(minorities.cells, 1) as rate,
        count(surrounded.type_number) as observed
    from minorities
    inner join {{ ref('int_type_contacts') }} as contacts
        on minorities.spatial_key = contacts.spatial_key and minorities.type_number = contacts.first_number
    left join surrounded
        on minorities.spatial_key = surrounded.spatial_key and minorities.type_number = surrounded.type_number
    where contacts.first_number = contacts.second_number
    group by all
)

select
    spatial_key,
    type_number,
    cells,
    observed,
    -- Poisson's chance of four or more neighbours of the cell's own type.
    cells * (1 - exp(-rate) * (1 + rate + pow(rate, 2) / 2 + pow(rate, 3) / 6)) as expected
from counted
