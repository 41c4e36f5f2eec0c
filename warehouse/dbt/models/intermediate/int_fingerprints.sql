-- A run records the fingerprints of the inputs that it used, and is stale once any of them differs.
with images as (
    select
        images.*,
        staged.raw_image_key
    from {{ ref('images') }} as images
    inner join {{ ref('stg_images') }} as staged on images.image_id = staged.image_id
)

select
    'cohorts' as input,
    {{ fingerprint('patient_id, cohort_role') }} as fingerprint
from {{ ref('patients') }}
where cohort_role = 'external' or patient_id in (select outcomes.patient_id from {{ ref('outcomes') }} as outcomes)

union all

select
    'stage' as input,
    {{ fingerprint('patient_id, stage_basis, stage_group, t_order, n_order, m_order') }} as fingerprint
from {{ ref('patients') }}

union all

select
    'covariates' as input,
    {{ fingerprint('patient_id, covariate, value_number, value_text') }} as fingerprint
from {{ ref('covariates') }}

union all

select
    'outcomes/' || outcomes.endpoint as input,
    {{ fingerprint('outcomes.patient_id, outcomes.time_months, outcomes.event') }} as fingerprint
from {{ ref('outcomes') }} as outcomes
semi join {{ ref('splits') }} using (patient_id, endpoint)
group by outcomes.endpoint

union all

select
    'splits/' || endpoint as input,
    {{ fingerprint('patient_id, repeat, fold, role') }} as fingerprint
from {{ ref('splits') }}
group by endpoint

union all

select
    'labels/' || scheme as input,
    {{ fingerprint('lower_months, upper_months') }} as fingerprint
from (select unnest(schemes, recursive := true) from {{ ref('settings') }})
group by scheme

union all

select
    'features/' || feature_set as input,
    {{ fingerprint('patient_id, feature, value') }} as fingerprint
from {{ ref('patient_features') }}
group by feature_set

union all

select
    'scores/' || name as input,
    {{ fingerprint('patient_id, value') }} as fingerprint
from {{ ref('int_patient_values') }}
where kind = 'scores'
group by name

union all

select
    'graphs' as input,
    {{ fingerprint('image_id, patient_id, raw_image_key, microns_per_unit, tile_count, radius_um') }} as fingerprint
from images

union all

select
    unnest(['lung_graphs', 'tumour_crops']) as input,
    {{ fingerprint('patient_id, lung_key') }} as fingerprint
from {{ ref('scans') }}
having count(lung_key) > 0
