select
    trials.run_id,
    runs.model,
    runs.endpoint,
    trials.repeat,
    trials.fold,
    trials.trial,
    trials.settings::json as settings,
    trials.status,
    trials.steps,
    trials.loss as search_loss,
    row_number() over (
        partition by trials.run_id, trials.repeat, trials.fold
        order by trials.status != 'complete', trials.loss, trials.trial
    ) = 1 as is_chosen,
    runs.is_current
from {{ ref('stg_trials') }} as trials
inner join {{ ref('runs') }} as runs on trials.run_id = runs.run_id
