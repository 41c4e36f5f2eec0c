{{ config(materialized='view') }}

-- A run of one fold would leave a fifth of the patients for everyone.
with evaluated as (
    select evaluated.*
    from {{ ref('evaluated_patients') }} as evaluated
    inner join {{ ref('runs') }} as runs on evaluated.run_id = runs.run_id
    where not runs.is_first_fold_only
),

shared as (
    select
        *,
        count(*) over (partition by evaluation_key) as own_count
    from evaluated
    qualify count(*) over (partition by endpoint, patient_id) = count(distinct run_id) over (partition by endpoint, cohort)
),

groups as (
    select
        endpoint,
        cohort,
        count(distinct patient_id) as shared_count,
        {{ fingerprint('patient_id') }} as shared_key
    from (select distinct endpoint, cohort, patient_id from shared)
    group by all
)

-- A model that scored nobody else keeps its key, and so its results.
select
    if(
        shared.own_count = groups.shared_count, shared.evaluation_key, md5(shared.evaluation_key || groups.shared_key)
    ) as evaluation_key,
    shared.* exclude (evaluation_key, own_count)
from shared
inner join groups on shared.endpoint = groups.endpoint and shared.cohort = groups.cohort
