with scores as (
    select
        scores.run_id,
        scores.repeat,
        scores.fold,
        scores.patient_id,
        coalesce(votes.score, scores.score) as score,
        votes.* exclude (run_id, repeat, patient_id, score)
    from {{ ref('stg_run_scores') }} as scores
    left join {{ ref('int_votes') }} as votes
        on scores.run_id = votes.run_id and scores.repeat = votes.repeat and scores.patient_id = votes.patient_id
)

select
    scores.run_id,
    runs.model,
    runs.endpoint,
    scores.repeat,
    scores.fold,
    scores.patient_id,
    -- Each fold's centre, spread and cut-off come from the patients that it was fitted on.
    (scores.score - scales.centre) / scales.spread as risk,
    if(scores.score > scales.cutoff, 'high', 'low') as risk_group,
    coalesce(scores.grade, risk_group) as grade,
    scores.score,
    scores.votes_short,
    scores.votes_medium,
    scores.votes_long,
    scores.p_short,
    scores.p_medium,
    scores.p_long,
    runs.is_current
from scores
inner join {{ ref('runs') }} as runs on scores.run_id = runs.run_id
inner join {{ ref('stg_run_scales') }} as scales
    on scores.run_id = scales.run_id and scores.repeat = scales.repeat and scores.fold is not distinct from scales.fold
