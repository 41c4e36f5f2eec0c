with variables as (
    select
        terms.run_id,
        terms.variable,
        any_value(terms.centre) as centre,
        min(terms.coefficient * coalesce(if(terms.coefficient > 0, terms.low, terms.high), 1)) as lowest,
        max(terms.coefficient * coalesce(if(terms.coefficient > 0, terms.high, terms.low), 1)) as highest
    from {{ ref('model_terms') }} as terms
    inner join {{ ref('runs') }} as runs on terms.run_id = runs.run_id
    where runs.plugin = 'nomogram'
    group by all
)

-- Each variable's least contribution is worth 0 points, and the widest range among them 100.
select
    run_id,
    variable,
    lowest,
    nullif(max(highest - lowest) over (partition by run_id), 0) / 100 as log_hazard_per_point,
    sum(lowest - centre) over (partition by run_id) as score_at_no_points
from variables
