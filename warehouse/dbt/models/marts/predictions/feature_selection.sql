with terms as (
    select * from {{ ref('stg_run_terms') }}
    where level is null and coefficient != 0
)

select
    runs.run_id,
    runs.model,
    runs.endpoint,
    terms.variable as feature,
    count(terms.fold) as folds_chosen,
    runs.folds,
    count(terms.fold) / runs.folds as share_chosen,
    avg(terms.coefficient) filter (terms.fold is not null) as mean_coefficient,
    avg(terms.standardised) filter (terms.fold is not null) as mean_standardised,
    max(terms.coefficient) filter (terms.fold is null) as final_coefficient
from terms
inner join {{ ref('runs') }} as runs on terms.run_id = runs.run_id
where runs.is_current and json_exists(runs.settings, 'screen_p')
group by runs.run_id, runs.model, runs.endpoint, terms.variable, runs.folds
