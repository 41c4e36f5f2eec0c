select
    patient_id,
    'composition' as feature_set,
    feature,
    -- Rounded, as a sum's last digits depend on the order in which threads add it up.
    printf('%.12g', sum(value * cells) / sum(cells))::double as value
from {{ ref('image_features') }}
group by all

union all

select
    patient_id,
    'spatial' as feature_set,
    feature,
    value
from {{ ref('spatial_features') }}

union all

select
    patient_id,
    'morphology' as feature_set,
    feature,
    value
from {{ ref('int_morphology') }}

union all

select
    patient_id,
    name as feature_set,
    feature,
    value
from {{ ref('int_patient_values') }}
where kind = 'features'
