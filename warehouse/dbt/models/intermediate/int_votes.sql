with counted as (
    select
        run_id,
        repeat,
        patient_id,
        count(*) filter (vote = 'short') as votes_short,
        count(*) filter (vote = 'medium') as votes_medium,
        count(*) filter (vote = 'long') as votes_long,
        -- In tile order, so that the last digits do not depend on which thread adds first.
        avg(p_short order by tile_id) as p_short,
        avg(p_medium order by tile_id) as p_medium,
        avg(p_long order by tile_id) as p_long
    from {{ ref('tile_predictions') }}
    group by all
)

select
    *,
    p_short + p_medium / 2 as score,
    -- The most votes win. A tie goes to the higher mean probability, and then to the worse class.
    greatest(
        { 'votes': votes_short, 'probability': p_short, 'severity': 3, 'grade': 'short' },
        { 'votes': votes_medium, 'probability': p_medium, 'severity': 2, 'grade': 'medium' },
        { 'votes': votes_long, 'probability': p_long, 'severity': 1, 'grade': 'long' }
    )['grade'] as grade
from counted
