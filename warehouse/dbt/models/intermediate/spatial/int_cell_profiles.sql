{{ config(
    materialized='incremental',
    on_schema_change='sync_all_columns',
    pre_hook="{{ drop_departed_images('spatial_key', 'int_spatial_images') }}"
) }}

with cells as not materialized (
    select
        images.spatial_key,
        images.edges_key,
        cells.*
    from {{ ref('int_cells') }} as cells
    inner join {{ ref('int_spatial_images') }} as images on cells.cells_key = images.cells_key
    where {{ is_new_image('spatial_key') }}
),

-- Within each image, so that neither its staining nor any other patient plays a part. A column of 0 and 1 is a call.
scales as (
    select
        {% call(number, columns, level) each_channel(['marker', 'shape']) %}{% for column in columns %}
            bool_and({{ column }} = 0 or {{ column }} = 1) as is_call_{{ column }},
            avg({{ column }}) as mean_{{ column }},
            if(is_call_{{ column }}, null, 1 / nullif(stddev_pop({{ column }}), 0)) as gain_{{ column }},
        {% endfor %}{% endcall %}
        spatial_key
    from cells
    group by spatial_key
)

select
    cells.spatial_key,
    cells.edges_key,
    cells.source_row,
    {% call(number, columns, level) each_channel(['shape']) %}
        ({{ columns[0] }})::float as shape_{{ number }},
    {% endcall %}
    -- Standard deviations above the image's mean, in 64ths: whole numbers add up exactly in any order.
    {% call(number, columns, level) each_channel(['marker', 'shape']) %}
        nullif(0{% for column in columns %} + (gain_{{ column }} is not null)::integer{% endfor %}, 0)::float
            as parts_{{ number }},
        round(64 * least(8 * parts_{{ number }}, greatest(
            0, 0{% for c in columns %} + coalesce(({{ c }} - mean_{{ c }}) * gain_{{ c }}, 0){% endfor %}
        )) / parts_{{ number }})::float as excess_{{ number }},
    {% endcall %}
    -- A bit for each type that the image tells apart, and for each that the cell has. Bit 0 is any cell.
    1::ubigint
    {% call(number, columns, level) each_channel(['type']) %} + {{ 2 ** number }}::ubigint{% endcall %}
    {% call(number, columns, level) each_channel(['marker']) %}
        + if(false{% for column in columns %} or is_call_{{ column }}{% endfor %}, {{ 2 ** number }}, 0)::ubigint
    {% endcall %} as known_types,
    1::ubigint
    {% call(number, columns, level) each_channel(['type']) %}
        + if(lower({{ columns[0] }}) = lower({{ level }}), {{ 2 ** number }}, 0)::ubigint
    {% endcall %}
    {% call(number, columns, level) each_channel(['marker']) %}
        + if(
            case {% for c in columns %} when is_call_{{ c }} then {{ c }} = 1{% endfor %} end, {{ 2 ** number }}, 0
        )::ubigint
    {% endcall %} as types
from cells
inner join scales on cells.spatial_key = scales.spatial_key
