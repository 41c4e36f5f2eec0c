select
    predictions.batch_id,
    predictions.run_id,
    runs.model,
    runs.endpoint,
    predictions.patient_id,
    predictions.risk,
    if(predictions.score is null, null, predictions.risk_group) as risk_group,
    predictions.score,
    predictions.flags is not null as is_flagged,
    predictions.flags,
    predictions.note,
    predictions.predicted_at::timestamp as predicted_at_utc
from {{ ref('stg_predictions') }} as predictions
left join {{ ref('runs') }} as runs on predictions.run_id = runs.run_id
