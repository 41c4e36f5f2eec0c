with runs as (
    select * from {{ ref('runs') }}
    where is_current and scheme is not null
),

tile_means as (
    select
        run_id,
        patient_id,
        tile_id,
        avg(p_short) as p_short,
        avg(p_medium) as p_medium,
        avg(p_long) as p_long
    from {{ ref('tile_predictions') }}
    semi join runs using (run_id)
    group by all
),

tiles as (
    select
        run_id,
        patient_id,
        'tile' as level,
        {{ tile_vote() }} as predicted,
        p_short,
        p_medium,
        p_long
    from tile_means
),

patients as (
    select
        run_id,
        patient_id,
        'patient' as level,
        -- A classifier of whole patients has no votes. It calls short those whom it grades high.
        case grade when 'high' then 'short' when 'low' then 'long' else grade end as predicted,
        p_short,
        p_medium,
        p_long,
        risk
    from {{ ref('evaluated_patients') }}
    where endpoint = trained_on
),

classified as (
    select * from tiles
    union all by name
    select * from patients
)

select
    classified.*,
    evaluated.evaluation_key,
    runs.model,
    runs.endpoint,
    runs.scheme,
    evaluated.cohort,
    labels.label
from classified
inner join runs on classified.run_id = runs.run_id
inner join {{ ref('evaluated_patients') }} as evaluated
    on
        runs.run_id = evaluated.run_id
        and runs.endpoint = evaluated.endpoint
        and classified.patient_id = evaluated.patient_id
inner join {{ ref('labels') }} as labels
    on classified.patient_id = labels.patient_id and runs.endpoint = labels.endpoint and runs.scheme = labels.scheme
where labels.label is not null
