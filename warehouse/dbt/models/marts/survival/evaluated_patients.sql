with predictions as (
    select
        *,
        count(*) over (partition by run_id, patient_id, grade) as repeats_with_grade
    from {{ ref('patient_predictions') }}
    where is_current
),

-- Repeats are averaged, never counted as more patients. The commonest grade wins, and on a tie the worse.
averaged as (
    select
        run_id,
        model,
        endpoint as trained_on,
        patient_id,
        avg(risk order by repeat) as risk,
        first(
            grade order by repeats_with_grade desc, list_position(['short', 'high', 'medium', 'low', 'long'], grade) asc
        ) as grade,
        if(2 * count_if(risk_group = 'high') >= count(*), 'high', 'low') as risk_group,
        avg(p_short order by repeat) as p_short,
        avg(p_medium order by repeat) as p_medium,
        avg(p_long order by repeat) as p_long
    from predictions
    group by all
),

-- Stage on the evaluated endpoint's own run if there is one, as T, N and M are fitted to an endpoint.
stage_runs as (
    select
        endpoints.endpoint,
        first(
            runs.run_id order by runs.endpoint = endpoints.endpoint desc, runs.is_first_fold_only asc, runs.run_id asc
        ) as run_id
    from (select distinct endpoint from {{ ref('outcomes') }}) as endpoints
    cross join {{ ref('runs') }} as runs
    where runs.is_current and runs.plugin = 'stage'
    group by endpoints.endpoint
),

stage_scores as (
    select
        run_id,
        hash(endpoint, repeat, fold, patient_id, score, risk) as row_hash
    from predictions
    union all
    select
        run_id,
        hash(endpoint, repeat, fold, patient_id, score, risk, is_own_log_hazard, is_stage_order) as row_hash
    from {{ ref('int_references') }}
),

-- By what it says and not by its ID, so that training stage again leaves the other runs' results as they are.
stage_contents as (
    select
        run_id,
        sum(row_hash) as content
    from stage_scores
    semi join stage_runs using (run_id)
    group by run_id
)

select
    md5(concat_ws('/', patients.evaluation_key, averaged.run_id, stage_contents.content)) as evaluation_key,
    averaged.*,
    runs.plugin,
    patients.* exclude (evaluation_key, patient_id),
    stage_runs.run_id as stage_run_id,
    if(patients.stage_basis = 'group', patients.stage_order, stage.risk) as stage_risk
from averaged
inner join {{ ref('runs') }} as runs on averaged.run_id = runs.run_id
inner join {{ ref('int_cohort_patients') }} as patients on averaged.patient_id = patients.patient_id
left join stage_runs on patients.endpoint = stage_runs.endpoint
left join stage_contents on stage_runs.run_id = stage_contents.run_id
left join averaged as stage on stage_runs.run_id = stage.run_id and averaged.patient_id = stage.patient_id
