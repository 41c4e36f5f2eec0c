{# A tile votes for its likeliest class, and on a tie for the worse one. #}
{% macro tile_vote() -%}
    case greatest(p_short, p_medium, p_long) when p_short then 'short' when p_medium then 'medium' else 'long' end
{%- endmacro %}
