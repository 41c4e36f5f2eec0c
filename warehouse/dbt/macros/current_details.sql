{# The current runs' details of one kind. `chosen_x` is the x of the fold's detail of the kind `chosen`. #}
{% macro current_details(kind, chosen='') -%}
    select
        details.*,
        runs.model,
        runs.endpoint,
        max(details.x) filter (details.kind = '{{ chosen }}')
            over (partition by details.run_id, details.repeat, details.fold) as chosen_x
    from {{ ref('stg_details') }} as details
    inner join {{ ref('runs') }} as runs on details.run_id = runs.run_id
    where runs.is_current and details.kind in ('{{ kind }}', '{{ chosen }}')
    qualify details.kind = '{{ kind }}'
{%- endmacro %}
