with final_scores as (
    select * from {{ ref('stg_run_references') }}
    where fold is null
    union all by name
    select * from {{ ref('stg_run_scores') }}
    where fold is null
)

select
    scale.run_id,
    scale.model,
    scale.endpoint,
    final_scores.patient_id,
    scale.horizon_months,
    (final_scores.score - scale.score_at_no_points) / scale.log_hazard_per_point as total_points,
    exp(-scale.hazard_at_no_points * exp(total_points * scale.log_hazard_per_point)) as survival
from final_scores
inner join {{ ref('nomogram_scale') }} as scale on final_scores.run_id = scale.run_id
