with ranked as (
    select
        *,
        row_number() over (partition by evaluation_key order by risk, patient_id) as risk_rank
    from {{ ref('evaluated_patients') }}
),

terms as (
    select * from {{ ref('model_terms') }}
),

-- By the names that runs have for their inputs.
measured as (
    select
        patient_id,
        'features/' || feature_set as input,
        feature,
        value
    from {{ ref('patient_features') }}
    union all
    select
        patient_id,
        'covariates' as input,
        covariate as feature,
        value_number as value
    from {{ ref('covariates') }}
    union all
    select
        patient_id,
        'stage' as input,
        'stage' as feature,
        stage_order as value
    from {{ ref('patients') }}
),

-- A model of several sets puts the set before a feature's name.
named as (
    select
        input,
        feature,
        unnest([
            feature,
            regexp_replace(input, '^features/', '') || ': ' || feature,
            if(input = 'features/composition', 'cell mean: ' || feature, null)
        ]) as shown_as
    from measured
    where value is not null
    group by input, feature
),

-- Imported sets can have thousands of features, so only those in some final model are candidates.
offered as (
    select * from named
    where
        shown_as in (select terms.variable from terms)
        or (shown_as = feature and input in ('features/composition', 'covariates', 'stage'))
),

-- Where inputs share a feature's name, it means that of the run's own input.
meanings as (
    select
        runs.run_id,
        offered.*
    from {{ ref('stg_runs') }} as runs
    cross join offered
    left join terms on runs.run_id = terms.run_id and offered.shown_as = terms.variable
    where offered.shown_as = offered.feature or terms.run_id is not null
    qualify row_number() over (
        partition by runs.run_id, offered.shown_as
        order by list_contains(json_keys(runs.inputs), offered.input) desc, offered.input desc
    ) = 1
),

standardised as (
    select
        ranked.evaluation_key,
        ranked.run_id,
        ranked.patient_id,
        ranked.risk,
        meanings.shown_as as feature,
        (measured.value - avg(measured.value) over own) / nullif(stddev_pop(measured.value) over own, 0) as z_score
    from ranked
    inner join meanings on ranked.run_id = meanings.run_id
    inner join measured
        on
            ranked.patient_id = measured.patient_id
            and meanings.input = measured.input
            and meanings.feature = measured.feature
    where measured.value is not null
    window own as (partition by ranked.evaluation_key, meanings.shown_as)
),

-- The final model's strongest features if it has any, else those that go most closely with the risk.
candidates as (
    select
        standardised.evaluation_key,
        standardised.feature,
        max(abs(coalesce(terms.standardised, terms.coefficient))) as weight,
        abs(covar_pop(standardised.z_score, standardised.risk)) as closeness
    from standardised
    left join terms on standardised.run_id = terms.run_id and standardised.feature = terms.variable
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
    ranked.run_id,
    ranked.model,
    ranked.endpoint,
    ranked.cohort,
    ranked.patient_id,
    ranked.risk_rank,
    ranked.risk,
    ranked.risk_group,
    ranked.time_months,
    ranked.event,
    shown_values.feature,
    shown_values.feature_rank,
    shown_values.z_score
from ranked
left join shown_values
    on ranked.evaluation_key = shown_values.evaluation_key and ranked.patient_id = shown_values.patient_id
