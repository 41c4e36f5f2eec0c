{{ config(materialized='view') }}

select
    predictions.*,
    case predictions.grade when 'high' then 'short' when 'low' then 'long' else predictions.grade end as predicted,
    labels.scheme,
    labels.label
from {{ ref('int_evaluated_predictions') }} as predictions
inner join {{ ref('runs') }} as runs on predictions.run_id = runs.run_id
left join {{ ref('labels') }} as labels
    on
        predictions.patient_id = labels.patient_id
        and predictions.endpoint = labels.endpoint
        and runs.endpoint = labels.endpoint
        and runs.scheme = labels.scheme
-- A fold of one patient has no results of its own.
where predictions.fold is not null and json_extract_string(runs.settings, 'leave_one_out') is distinct from 'true'
