{# Marts, and the user's own models, go to `main`. Internals go to a schema named after their folder. #}
{% macro generate_schema_name(custom_schema_name, node) -%}
    {%- set is_internal = node.resource_type == 'model' and node.fqn[1] in ('staging', 'reference', 'intermediate') -%}
    {{ custom_schema_name or (node.fqn[1] if is_internal else target.schema) }}
{%- endmacro %}

{# Without the database's name, so that views still work in a renamed or attached copy of the file. #}
{% macro ref() -%}
    {{ return(builtins.ref(*varargs, **kwargs).include(database=false)) }}
{%- endmacro %}

{% macro sql_text(value) -%}
    '{{ value | replace("'", "''") }}'
{%- endmacro %}

{% macro sql_name(value) -%}
    "{{ value | replace('"', '""') }}"
{%- endmacro %}
