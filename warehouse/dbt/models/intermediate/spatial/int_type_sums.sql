-- depends_on: {{ ref('int_spatial_images') }}
{{ config(materialized='incremental', pre_hook="{{ drop_departed_images('spatial_key', 'int_spatial_images') }}") }}

with phenotypes as (
    select
        spatial_key,
        known_types,
        types,
        {% call(number, columns, level) each_channel(['shape']) %}
            count(shape_{{ number }}) as cells_{{ number }},
            sum(shape_{{ number }}) as total_{{ number }},
            sum(shape_{{ number }}::double * shape_{{ number }}) as squares_{{ number }},
        {% endcall %}
        count(*) as cells
    from {{ ref('int_cell_profiles') }}
    where {{ is_new_image('spatial_key') }}
    group by spatial_key, known_types, types
),

members as (
    select
        phenotypes.*,
        bits.bit::integer as type_number,
        ((phenotypes.types >> bits.bit::ubigint) & 1) = 1 as is_member
    from phenotypes
    inner join range(64) as bits (bit) on ((phenotypes.known_types >> bits.bit::ubigint) & 1) = 1
)

select
    spatial_key,
    type_number,
    coalesce(sum(cells) filter (is_member), 0)::double as cells,
    sum(cells)::double as image_cells,
    [
        {% call(number, columns, level) each_channel(['shape']) %}
            (
                {{ number }},
                sum(cells_{{ number }}) filter (is_member),
                sum(total_{{ number }}) filter (is_member),
                sum(squares_{{ number }}) filter (is_member)
            ),
        {% endcall %}
        null
    ]::struct(shape_number integer, cells double, total double, squares double)[] as shapes
from members
group by spatial_key, type_number
