with evaluations as (
    select distinct
        evaluation_key,
        run_id,
        trained_on,
        cohort_role
    from {{ ref('evaluated_patients') }}
),

fitted_runs as (
    select distinct run_id from {{ ref('run_folds') }}
    where is_fitted
),

-- Holm's adjustment across the models that were tested on one endpoint and cohort.
multiplied as (
    select
        *,
        added_p * (
            count(added_p) over (partition by endpoint, cohort) + 1
            - rank() over (partition by endpoint, cohort order by added_p asc nulls last)
        ) as multiplied_p
    from {{ ref('int_model_results') }}
    semi join evaluations using (evaluation_key)
),

adjusted as (
    select
        *,
        case
            when added_p is not null
                then least(1, max(multiplied_p) over (partition by endpoint, cohort order by added_p asc nulls last))
        end as added_p_holm
    from multiplied
)

select
    adjusted.run_id,
    adjusted.model,
    adjusted.endpoint,
    adjusted.cohort,
    evaluations.trained_on,
    evaluations.cohort_role = 'development' and fitted_runs.run_id is not null as is_cross_validated,
    adjusted.* exclude (evaluation_key, run_id, model, endpoint, cohort, multiplied_p, note),
    adjusted.added_coefficient > 0 and adjusted.added_p_holm < 0.01 as adds_to_stage,
    adjusted.note
from adjusted
inner join evaluations on adjusted.evaluation_key = evaluations.evaluation_key
left join fitted_runs on adjusted.run_id = fitted_runs.run_id
