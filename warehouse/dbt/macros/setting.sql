{# A number from study.yml as a literal, for an inner loop that a join to `settings` would slow. #}
{% macro setting(name) -%}
    {%- set query = 'select ' ~ name ~ ' from ' ~ ref('settings') -%}
    {{ run_query(query).rows[0][0] if execute else 0 }}
{%- endmacro %}
