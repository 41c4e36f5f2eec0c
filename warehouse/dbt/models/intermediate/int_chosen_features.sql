-- A model of several sets names a feature `set: feature`.
with chosen as (
    select
        selection.feature,
        unnest(json_extract_string(runs.settings, '$.features[*]')) as feature_set,
        json_array_length(runs.settings, '$.features') > 1 as is_prefixed
    from {{ ref('feature_selection') }} as selection
    inner join {{ ref('runs') }} as runs on selection.run_id = runs.run_id
    cross join {{ ref('settings') }} as settings
    where selection.share_chosen > settings.min_share_chosen and not runs.is_stale and settings.has_expression
)

select
    patients.cohort,
    features.*
from {{ ref('patient_features') }} as features
inner join {{ ref('patients') }} as patients on features.patient_id = patients.patient_id
semi join chosen
    on
        features.feature_set = chosen.feature_set
        and chosen.feature = if(chosen.is_prefixed, features.feature_set || ': ', '') || features.feature
