{# The SQL that gives each feature's value from a row of int_cells, each followed by a comma. #}
{% macro feature_columns(aggregate='', named=false) -%}
    {%- set query = 'select feature, stored_as, level from ' ~ ref('int_features') ~ ' order by feature_number' -%}
    {%- for feature, stored_as, level in (run_query(query).rows if execute else []) %}
        {%- set one_hot = 'coalesce(lower(' ~ stored_as ~ ') = lower(' ~ sql_text(level) ~ '), false)::double' %}
        {{ aggregate }}({{ stored_as if level is none else one_hot }}){{ ' as ' ~ sql_name(feature) if named }},
    {%- endfor %}
{%- endmacro %}
