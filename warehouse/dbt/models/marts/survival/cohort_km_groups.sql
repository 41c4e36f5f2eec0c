select * exclude (evaluation_key, steps, stratified_by, stratum) from {{ ref('int_cohort_curves') }}
