{# Upper case, with Roman numeral signs spelt out, and without spaces, dashes or a trailing ".0".
   A dash between numerals is kept as a slash, or else the range I-II would become III. #}
{% macro stage_letters(column) -%}
    {%- set spelt = "replace(replace(replace(replace(upper(" ~ column ~ "), 'Ⅰ', 'I'), 'Ⅱ', 'II'), 'Ⅲ', 'III'), 'Ⅳ', 'IV')" -%}
    regexp_replace(regexp_replace({{ spelt }}, '([IV])[\s_:-]+([IV])', '\1/\2', 'g'), '[.,]0+$|[\s_:-]', '', 'g')
{%- endmacro %}

{# One of T, N and M as a digit and its letters (`4a`), from `pT4a`, `4A` or a whole `pT4aN2M0`. #}
{% macro tnm_category(letter, column) -%}
    {%- set value = {'T': 'IS|[0-4](?:MIC?|[A-D])?', 'N': '[0-3](?:MI|[A-C])?', 'M': '[01][A-C]?'}[letter] -%}
    nullif(lower(regexp_extract({{ column }}, '(?:^|{{ letter }})({{ value }})(?:$|[^0-9./])', 1)), '')
{%- endmacro %}
