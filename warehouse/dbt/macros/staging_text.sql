{# Upper case, with Roman numeral signs spelt out, and no spaces or punctuation but the decimal point. #}
{% macro stage_letters(column) -%}
    regexp_replace(
        {% for _ in range(4) %}replace({% endfor %}upper({{ column }}), 'Ⅰ', 'I'), 'Ⅱ', 'II'), 'Ⅲ', 'III'), 'Ⅳ', 'IV'),
        '[.,]0+$|[\s_:-]', '', 'g'
    )
{%- endmacro %}

{# One of T, N and M as a digit and its letters (`4a`), from `pT4a`, `4A` or a whole `pT4aN2M0`. #}
{% macro tnm_category(letter, column) -%}
    {%- set value = {'T': 'IS|[0-4](?:MIC?|[A-D])?', 'N': '[0-3](?:MI|[A-C])?', 'M': '[01][A-C]?'}[letter] -%}
    nullif(lower(regexp_extract({{ column }}, '(?:^|{{ letter }})({{ value }})(?:$|[^0-9.])', 1)), '')
{%- endmacro %}
