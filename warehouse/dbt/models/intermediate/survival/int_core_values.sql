with features as (
    select
        'feature' as kind,
        feature as subject,
        patient_id,
        image_id,
        value
    from {{ ref('image_features') }}
    where value is not null
),

models as (
    select
        'model' as kind,
        runs.model || ' on ' || runs.endpoint as subject,
        tiles.patient_id,
        regexp_replace(tiles.tile_id, '#\d+$', '') as image_id,
        avg((tiles.p_short + tiles.p_medium / 2 - folds.centre) / folds.spread) as value
    from {{ ref('tile_predictions') }} as tiles
    inner join {{ ref('runs') }} as runs on tiles.run_id = runs.run_id
    inner join {{ ref('run_folds') }} as folds
        on tiles.run_id = folds.run_id and tiles.repeat = folds.repeat and tiles.fold is not distinct from folds.fold
    where runs.is_current
    group by all
),

images as (
    select * from features
    union all
    select * from models
)

select * from images
qualify count(*) over (partition by kind, subject, patient_id) > 1
