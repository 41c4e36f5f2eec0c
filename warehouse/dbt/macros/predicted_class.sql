{# A classifier of whole patients has no votes. It calls short those whom it grades high. #}
{% macro predicted_class(grade) -%}
    case {{ grade }} when 'high' then 'short' when 'low' then 'long' else {{ grade }} end
{%- endmacro %}
