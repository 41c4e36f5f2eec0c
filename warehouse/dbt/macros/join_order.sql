{# Hooks for a model that looks up both ends of each edge. Left to itself, DuckDB sometimes joins the two ends first,
   which pairs every cell of an image with every other and fills the disk. #}

{% macro join_as_written() -%}
    set disabled_optimizers = 'join_order,build_side_probe_side'
{%- endmacro %}

{% macro join_freely() -%}
    reset disabled_optimizers
{%- endmacro %}
