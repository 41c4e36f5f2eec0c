-- depends_on: {{ ref('int_spatial_images') }}
{{ config(
    materialized='incremental',
    pre_hook=["{{ drop_departed_images('spatial_key', 'int_spatial_images') }}", "{{ join_as_written() }}"],
    post_hook="{{ join_freely() }}"
) }}

-- As int_type_contacts, with a cell's excess in place of 0 or 1.
with cells as not materialized (
    select * from {{ ref('int_cell_profiles') }}
    where {{ is_new_image('spatial_key') }}
),

over_edges as (
    select
        a.spatial_key,
        {% call(i, j) each_pair() %}
            sum(a.excess_{{ i }} * b.excess_{{ j }} + a.excess_{{ j }} * b.excess_{{ i }}) as pair_{{ i }}_{{ j }},
        {% endcall %}
        count(*) as edges
    from {{ ref('int_edges') }} as edges
    inner join cells as a on edges.edges_key = a.edges_key and edges.src_row = a.source_row
    inner join cells as b on edges.edges_key = b.edges_key and edges.dst_row = b.source_row
    group by a.spatial_key
),

over_cells as (
    select
        spatial_key,
        {% call(i, j) each_pair() %}
            sum(excess_{{ i }} * excess_{{ j }}) as own_{{ i }}_{{ j }},
        {% endcall %}
        {% call(number, columns, level) each_channel(['marker', 'shape']) %}
            sum(excess_{{ number }}) as total_{{ number }},
            count_if(excess_{{ number }} > 0) as bright_{{ number }},
        {% endcall %}
        count(*) as image_cells
    from cells
    group by spatial_key
),

pairs as (
    select
        over_cells.spatial_key,
        over_cells.image_cells,
        coalesce(over_edges.edges, 0) as edges,
        unnest([
            {% call(i, j) each_pair() %}
                (
                    {{ i }}, {{ j }}, pair_{{ i }}_{{ j }},
                    total_{{ i }} * total_{{ j }} - own_{{ i }}_{{ j }}, total_{{ i }}, bright_{{ i }}
                ),
            {% endcall %}
            null
        ]::struct(i integer, j integer, on_edges double, anywhere double, total double, bright double)[]) as pair
    from over_cells
    left join over_edges on over_cells.spatial_key = over_edges.spatial_key
)

select
    spatial_key,
    pair['i'] as first_number,
    pair['j'] as second_number,
    coalesce(pair['on_edges'], 0) / 64 / 64 as observed,
    2 * edges * pair['anywhere'] / greatest(image_cells * (image_cells - 1), 1) / 64 / 64 as expected,
    pair['total'] / 64 as first_excess,
    pair['bright'] as first_bright_cells,
    image_cells
from pairs
where pair['anywhere'] is not null
