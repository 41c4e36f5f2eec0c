with measurements as (
    select * from {{ ref('stg_measurements') }}
    where not is_patient_level
),

features as (
    select
        *,
        unnest(if(is_category, levels, [null])) as level,
        generate_subscripts(if(is_category, levels, [null]), 1) as level_number
    from measurements
)

select
    concat_ws('=', measurement, level) as feature,
    measurement,
    marker,
    level,
    stored_as,
    row_number() over (order by column_number, level_number) as feature_number
from features
