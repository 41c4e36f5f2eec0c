with runs as (
    select
        runs.*,
        list_has_any(json_keys(staged.inputs), ['graphs', 'features/spatial']) as is_spatial
    from {{ ref('runs') }} as runs
    inner join {{ ref('stg_runs') }} as staged on runs.run_id = staged.run_id
    where runs.is_current
),

terms as (
    select * from {{ ref('stg_run_terms') }}
    semi join runs using (run_id)
    where level is null and standardised != 0
),

-- A fold agrees if it has the same sign and at least a quarter of the size: a trace is no agreement.
weights as (
    select
        final.run_id,
        final.variable as feature,
        final.standardised as weight,
        count(folded.fold) filter (folded.standardised / final.standardised >= 0.25) as folds_agreeing
    from terms as final
    left join terms as folded on final.run_id = folded.run_id and final.variable = folded.variable
    where final.fold is null
    group by all
),

risks as (
    select
        run_id,
        patient_id,
        avg(risk order by repeat) as risk
    from {{ ref('patient_predictions') }}
    inner join runs using (run_id)
    where fold is not null and is_spatial
    group by all
),

associations as (
    select
        risks.run_id,
        features.feature,
        corr(risks.risk, features.value) as risk_correlation
    from risks
    inner join {{ ref('spatial_features') }} as features on risks.patient_id = features.patient_id
    group by all
    having count(*) >= 20 and min(features.value) < max(features.value) and min(risks.risk) < max(risks.risk)
)

select
    run_id,
    runs.model,
    runs.endpoint,
    feature,
    weights.weight,
    weights.folds_agreeing,
    runs.folds,
    associations.risk_correlation,
    if(coalesce(weights.weight, associations.risk_correlation) > 0, 'worse', 'better') as higher_is
from weights
full join associations using (run_id, feature)
inner join runs using (run_id)
