with patients as (
    select
        *,
        row_number() over (partition by evaluation_key order by risk, patient_id) as risk_rank
    from {{ ref('evaluated_patients') }}
),

-- Imported sets can have thousands of features, so only those in some final model are candidates.
features as (
    select
        patient_id,
        feature,
        any_value(value) as value
    from {{ ref('patient_features') }}
    where feature_set = 'composition' or feature in (select terms.variable from {{ ref('model_terms') }} as terms)
    group by patient_id, feature

    union all

    select
        patient_id,
        covariate as feature,
        value_number as value
    from {{ ref('covariates') }}

    union all

    select
        patient_id,
        'stage' as feature,
        stage_order as value
    from {{ ref('patients') }}
),

standardised as (
    select
        patients.evaluation_key,
        patients.run_id,
        patients.patient_id,
        patients.risk,
        features.feature,
        (features.value - avg(features.value) over own) / nullif(stddev_pop(features.value) over own, 0) as z_score
    from patients
    inner join features on patients.patient_id = features.patient_id
    where features.value is not null
    window own as (partition by patients.evaluation_key, features.feature)
),

-- The final model's strongest features if it has any, else those that go most closely with the risk.
candidates as (
    select
        standardised.evaluation_key,
        standardised.feature,
        max(abs(coalesce(terms.standardised, terms.coefficient))) as weight,
        abs(covar_pop(standardised.z_score, standardised.risk)) as closeness
    from standardised
    left join {{ ref('model_terms') }} as terms
        on standardised.run_id = terms.run_id and standardised.feature = terms.variable
    where standardised.z_score is not null
    group by all
),

shown as (
    select
        evaluation_key,
        feature,
        row_number() over (
            partition by evaluation_key order by weight desc nulls last, round(closeness, 9) desc, feature asc
        ) as feature_rank
    from candidates
    qualify feature_rank <= 10 and (weight is not null or count(weight) over (partition by evaluation_key) = 0)
),

shown_values as (
    select
        standardised.*,
        shown.feature_rank
    from standardised
    inner join shown on standardised.evaluation_key = shown.evaluation_key and standardised.feature = shown.feature
)

select
    patients.run_id,
    patients.model,
    patients.endpoint,
    patients.cohort,
    patients.patient_id,
    patients.risk_rank,
    patients.risk,
    patients.risk_group,
    patients.time_months,
    patients.event,
    shown_values.feature,
    shown_values.feature_rank,
    shown_values.z_score
from patients
left join shown_values
    on patients.evaluation_key = shown_values.evaluation_key and patients.patient_id = shown_values.patient_id
