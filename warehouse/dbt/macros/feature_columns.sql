{# Each feature's name, and the SQL that gives its value from a row of int_cells. #}
{% macro feature_columns() -%}
    {%- set query = 'select feature, stored_as, level from ' ~ ref('int_features') ~ ' order by feature_number' -%}
    {%- set columns = [] -%}
    {%- for feature, stored_as, level in (run_query(query).rows if execute else []) -%}
        {%- set one_hot = 'coalesce(lower(' ~ stored_as ~ ') = lower(' ~ sql_text(level) ~ '), false)::double' -%}
        {%- do columns.append({'name': feature, 'sql': stored_as if level is none else one_hot}) -%}
    {%- endfor -%}
    {{ return(columns) }}
{%- endmacro %}
