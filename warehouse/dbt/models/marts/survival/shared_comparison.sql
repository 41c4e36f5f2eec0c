select
    run_id,
    model,
    endpoint,
    cohort,
    n,
    events,
    c_index,
    c_low,
    c_high,
    c_diff,
    c_diff_low,
    c_diff_high,
    uno_c,
    uno_c_low,
    uno_c_high,
    note
from {{ ref('int_model_results') }}
semi join {{ ref('int_shared_patients') }} using (evaluation_key)
