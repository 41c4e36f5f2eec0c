with patients as (
    select * from {{ ref('patients') }}
),

all_images as (
    select
        *,
        if(is_slide and {{ setting('has_cell_tables') }}, 'morphology', 'everything') as excluded_from
    from {{ source('raw', 'images') }}
),

images as (
    select * from {{ ref('images') }}
),

without_outcome as (
    select
        'patient' as unit,
        patient_id,
        endpoint,
        'this endpoint' as excluded_from,
        case
            when time_months is null and event is null then 'no time and no status'
            when event is null then 'no status'
            else 'no time'
        end as reason
    from {{ ref('stg_outcomes') }}
    where time_months is null or event is null
),

without_stage as (
    select
        'patient' as unit,
        patient_id,
        if(stage_basis = 'group', 'analyses with stage', 'Cox models with stage') as excluded_from,
        case
            when stage_as_typed is null then 'no stage'
            when stage_basis = 'group' then 'stage is not understood, or gives no group'
            else 'T, N or M is unknown'
        end as reason,
        stage_as_typed as detail
    from patients
    where
        (stage_basis = 'group' and stage_group is null)
        {% for part in ('t', 'n', 'm') %}
            or (stage_basis = 'tnm' and {{ part }} is null and (select count(p.{{ part }}) > 0 from patients as p))
        {% endfor %}
),

without_cells as (
    select
        'patient' as unit,
        patient_id,
        'models of cells' as excluded_from,
        'no cells' as reason
    from patients
    anti join images using (patient_id)
    where (select count(*) > 0 from all_images)
),

without_slides as (
    select
        'patient' as unit,
        patients.patient_id,
        'models of morphology' as excluded_from,
        'no slide' as reason
    from patients
    anti join all_images
        on
            lower(patients.patient_id) = lower(all_images.patient_id)
            and all_images.is_slide
            and all_images.excluded_because is null
    where (select count(distinct kinds.is_slide) = 2 from all_images as kinds)
),

unused_images as (
    select
        'image' as unit,
        patient_id,
        image_id,
        cell_count + unplaced_count + filtered_count as cells,
        excluded_from,
        excluded_because as reason
    from all_images
    where excluded_because is not null
),

cell_counts as (
    select
        patient_id,
        image_id,
        excluded_from,
        unnest([unplaced_count, filtered_count]) as n,
        unnest([
            'no coordinates',
            if(is_slide, 'above `max_area_um2`, so taken for a fold', 'does not meet `include`')
        ]) as reason
    from all_images
    where excluded_because is null
),

unused_cells as (
    select
        *,
        'cell' as unit,
        n as cells
    from cell_counts
    where n > 0
),

left_out as (
    select * from {{ source('raw', 'left_out') }}
),

unused_columns as (
    select
        'column' as unit,
        'cell features' as excluded_from,
        'has one value in each image, so it does not describe cells' as reason,
        measurement as detail
    from {{ ref('stg_measurements') }}
    where is_patient_level
),

without_batch as (
    select
        'patient' as unit,
        patients.patient_id,
        'training and validation' as excluded_from,
        'no batch, and batches are held out' as reason
    from patients
    cross join {{ ref('settings') }} as settings
    where settings.hold_out = 'batches' and patients.batch is null and patients.cohort_role = 'development'
),

imported as (
    select
        name,
        patient_as_typed,
        count(value) as value_count
    from {{ ref('stg_patient_values') }}
    group by kind, name, patient_as_typed
),

sets as (
    select distinct name from imported
),

unmatched_imports as (
    select
        'patient' as unit,
        patient_as_typed as patient_id,
        'everything' as excluded_from,
        'in ' || name || ', but not in the clinical table' as reason
    from imported
    anti join patients on lower(imported.patient_as_typed) = lower(patients.patient_id)
),

without_imports as (
    select
        'patient' as unit,
        patients.patient_id,
        'models of ' || sets.name as excluded_from,
        'no value' as reason
    from patients
    cross join sets
    anti join imported
        on
            sets.name = imported.name
            and lower(patients.patient_id) = lower(imported.patient_as_typed)
            and imported.value_count > 0
),

unused_imports as (
    select distinct
        'column' as unit,
        name as excluded_from,
        reason,
        header as detail
    from {{ source('raw', 'unused_columns') }}
),

everything as (
    {% for part in (
        'without_outcome', 'without_stage', 'without_cells', 'without_slides', 'without_batch', 'without_imports',
        'unused_images', 'unused_cells', 'unused_columns', 'unmatched_imports', 'unused_imports', 'left_out'
    ) %}
        select * from {{ part }}
        {{ 'union all by name' if not loop.last }}
    {% endfor %}
)

select
    unit,
    patient_id,
    image_id,
    endpoint,
    coalesce(n, 1) as n,
    cells,
    excluded_from,
    reason,
    detail
from everything
