with terms as (
    select
        terms.*,
        axes.lowest,
        axes.log_hazard_per_point,
        pow(10, floor(log10((terms.high - terms.low) / 8))) as magnitude,
        -- Round values, at most eight steps across the range.
        magnitude * list_filter([1, 2, 5, 10], lambda times: 8 * times * magnitude >= terms.high - terms.low)[1] as step
    from {{ ref('model_terms') }} as terms
    inner join {{ ref('int_nomogram_axes') }} as axes on terms.run_id = axes.run_id and terms.variable = axes.variable
    where axes.log_hazard_per_point is not null
),

ticks as (
    select
        *,
        unnest(coalesce(
            list_transform(range(floor(low / step)::bigint + 1, ceil(high / step)::bigint), lambda i: i * step)
            || [low, high],
            [null]
        )) as value
    from terms
)

select distinct
    run_id,
    model,
    endpoint,
    term_order,
    variable,
    level,
    printf('%.12g', value)::double as value,
    (coefficient * coalesce(ticks.value, 1) - lowest) / log_hazard_per_point as points,
    if(level is null, coefficient / log_hazard_per_point, null) as points_per_unit
from ticks
