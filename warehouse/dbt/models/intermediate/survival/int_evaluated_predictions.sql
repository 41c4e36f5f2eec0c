{{ config(materialized='view') }}

select
    evaluated.evaluation_key,
    evaluated.cohort,
    evaluated.endpoint,
    evaluated.time_months,
    evaluated.event,
    predictions.* exclude (endpoint)
from {{ ref('patient_predictions') }} as predictions
inner join {{ ref('evaluated_patients') }} as evaluated
    on predictions.run_id = evaluated.run_id and predictions.patient_id = evaluated.patient_id
