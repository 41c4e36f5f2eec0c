{# An aggregate: a hash of these columns that does not depend on the order of the rows. #}
{% macro fingerprint(columns) -%}
    md5(coalesce(list_sort(list(json_array({{ columns }})::text))::text, ''))
{%- endmacro %}
