-- depends_on: {{ ref('int_spatial_images') }}
{{ config(
    materialized='incremental',
    pre_hook=["{{ drop_departed_images('spatial_key', 'int_spatial_images') }}", "{{ join_as_written() }}"],
    post_hook="{{ join_freely() }}"
) }}

with cells as not materialized (
    select * from {{ ref('int_cell_profiles') }}
    where {{ is_new_image('spatial_key') }}
),

-- Edges are counted by the phenotypes at their ends, which are few, and only then by type.
phenotype_pairs as (
    select
        a.spatial_key,
        a.types as a_types,
        b.types as b_types,
        count(*) as edges,
        0 as cells
    from {{ ref('int_edges') }} as edges
    inner join cells as a on edges.edges_key = a.edges_key and edges.src_row = a.source_row
    inner join cells as b on edges.edges_key = b.edges_key and edges.dst_row = b.source_row
    group by all

    union all

    -- Each cell with itself: a pair that chance cannot draw.
    select
        spatial_key,
        types as a_types,
        types as b_types,
        0 as edges,
        count(*) as cells
    from cells
    group by all
),

half_typed as (
    select
        pairs.spatial_key,
        bits.bit as a_number,
        pairs.b_types,
        sum(pairs.edges) as edges,
        sum(pairs.cells) as cells
    from phenotype_pairs as pairs
    inner join range(64) as bits (bit) on ((pairs.a_types >> bits.bit::ubigint) & 1) = 1
    group by all
),

typed as (
    select
        pairs.spatial_key,
        least(pairs.a_number, bits.bit) as first_number,
        greatest(pairs.a_number, bits.bit) as second_number,
        sum(pairs.edges) as edges,
        sum(pairs.cells) as cells
    from half_typed as pairs
    inner join range(64) as bits (bit) on ((pairs.b_types >> bits.bit::ubigint) & 1) = 1
    group by all
),

types as (
    select * from {{ ref('int_type_sums') }}
    where {{ is_new_image('spatial_key') }}
)

-- Expected: the mean over all ways of dealing the image's cells to its places.
select
    a.spatial_key,
    a.type_number as first_number,
    b.type_number as second_number,
    least(a.cells, b.cells) as rarer_cells,
    coalesce(typed.edges, 0)::double as observed,
    whole.edges * (if(a.type_number = b.type_number, 1, 2) * a.cells * b.cells - coalesce(typed.cells, 0))
    / greatest(a.image_cells * (a.image_cells - 1), 1) as expected
from types as a
inner join types as b on a.spatial_key = b.spatial_key and a.type_number <= b.type_number
inner join typed as whole on a.spatial_key = whole.spatial_key and whole.second_number = 0
left join typed
    on a.spatial_key = typed.spatial_key and a.type_number = typed.first_number and b.type_number = typed.second_number
