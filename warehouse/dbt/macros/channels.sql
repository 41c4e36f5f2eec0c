{# Repeats its body for each channel of these kinds, with its number, its columns in int_cells and its level. #}
{% macro each_channel(kinds) -%}
    {%- set query -%}
        select channel_number, string_agg(stored_as, ',' order by length(feature), feature), any_value(level)
        from {{ ref('spatial_channels') }}
        where channel_number is not null and kind in {{ kinds }}
        group by all order by all
    {%- endset -%}
    {%- for number, columns, level in (run_query(query).rows if execute else []) -%}
        {{ caller(number | int, columns.split(','), sql_text(level)) }}
    {%- endfor -%}
{%- endmacro %}

{# Repeats its body for each pair of markers, and for each marker or shape with itself. #}
{% macro each_pair() -%}
    {%- set query -%}
        select distinct a.channel_number, b.channel_number
        from {{ ref('spatial_channels') }} as a
        inner join {{ ref('spatial_channels') }} as b on a.channel_number <= b.channel_number and a.kind = b.kind
        where a.kind = 'marker' or (a.kind = 'shape' and a.channel_number = b.channel_number)
        order by all
    {%- endset -%}
    {%- for first, second in (run_query(query).rows if execute else []) -%}
        {{ caller(first | int, second | int) }}
    {%- endfor -%}
{%- endmacro %}
