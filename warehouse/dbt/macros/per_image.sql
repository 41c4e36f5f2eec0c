{# Models with a row for each cell or edge are incremental by image. A key stands for an image's content
   and the settings that the model uses, so an image is worked on again only when its key changes. #}

{% macro drop_departed_images(key, images='int_images') -%}
    {% if is_incremental() -%}
        delete from {{ this }} where {{ key }} not in (select {{ key }} from {{ ref(images) }})
    {%- endif %}
{%- endmacro %}

{% macro is_new_image(key) -%}
    {% if is_incremental() -%}
        {{ key }} not in (select distinct done.{{ key }} from {{ this }} as done)
    {%- else -%}
        true
    {%- endif %}
{%- endmacro %}
