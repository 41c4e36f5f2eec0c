{# The condition is true, and not null, for every row; or for every group if `per` is given. #}
{% test holds(model, condition, per=none) %}
    select 1 as failure
    from {{ model }}
    {% if per %}group by {{ per }} having{% else %}where{% endif %} ({{ condition }}) is not true
{% endtest %}
