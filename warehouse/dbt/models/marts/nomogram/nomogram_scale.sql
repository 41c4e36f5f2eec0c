with axes as (
    select
        run_id,
        any_value(log_hazard_per_point) as log_hazard_per_point,
        any_value(score_at_no_points) as score_at_no_points
    from {{ ref('int_nomogram_axes') }}
    where log_hazard_per_point is not null
    group by run_id
)

select
    baselines.run_id,
    baselines.model,
    baselines.endpoint,
    baselines.horizon_months,
    baselines.cumulative_hazard * exp(axes.score_at_no_points) as hazard_at_no_points,
    axes.log_hazard_per_point,
    axes.score_at_no_points
from {{ ref('model_baselines') }} as baselines
inner join axes on baselines.run_id = axes.run_id
