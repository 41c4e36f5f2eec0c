{{ config(materialized='view') }}

-- A run of one fold would leave a fifth of the patients for everyone.
with evaluated as (
    select evaluated.*
    from {{ ref('evaluated_patients') }} as evaluated
    inner join {{ ref('runs') }} as runs on evaluated.run_id = runs.run_id
    where not runs.is_first_fold_only
),

evaluations as (
    select
        evaluation_key,
        endpoint,
        cohort,
        count(*) as patient_count,
        count(*) over (partition by endpoint, cohort) as run_count
    from evaluated
    group by evaluation_key, endpoint, cohort
),

shared as (
    select
        evaluated.endpoint,
        evaluated.cohort,
        evaluated.patient_id
    from evaluated
    inner join evaluations on evaluated.evaluation_key = evaluations.evaluation_key
    group by all
    having count(*) = max(evaluations.run_count)
),

-- Materialised, or the fingerprint is worked out again for each row that it is joined to.
cohorts as materialized (
    select
        endpoint,
        cohort,
        count(*) as patient_count,
        {{ fingerprint('patient_id') }} as shared_key
    from shared
    group by all
)

-- A model that scored nobody else keeps its key, and so its results.
select
    if(
        evaluations.patient_count = cohorts.patient_count,
        evaluated.evaluation_key,
        md5(evaluated.evaluation_key || cohorts.shared_key)
    ) as evaluation_key,
    evaluated.* exclude (evaluation_key)
from evaluated
semi join shared using (endpoint, patient_id)
inner join evaluations on evaluated.evaluation_key = evaluations.evaluation_key
inner join cohorts on evaluated.endpoint = cohorts.endpoint and evaluated.cohort = cohorts.cohort
