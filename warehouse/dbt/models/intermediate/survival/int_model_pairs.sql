{{ config(materialized='view') }}

with evaluations as (
    select distinct
        evaluation_key,
        run_id,
        model,
        plugin,
        endpoint,
        cohort
    from {{ ref('evaluated_patients') }}
)

select
    md5(own.evaluation_key || other.evaluation_key) as evaluation_key,
    own.run_id,
    own.model,
    other.run_id as other_run_id,
    other.model as other_model,
    own.endpoint,
    own.cohort
from evaluations as own
inner join evaluations as other on own.endpoint = other.endpoint and own.cohort = other.cohort
-- Each pair once, with stage as the other model.
where
    { 'is_model': own.plugin != 'stage', 'model': own.model, 'run_id': own.run_id }
    > { 'is_model': other.plugin != 'stage', 'model': other.model, 'run_id': other.run_id }
