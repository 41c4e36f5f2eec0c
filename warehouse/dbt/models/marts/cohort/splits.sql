with settings as (
    select * from {{ ref('settings') }}
),

development as (
    select
        outcomes.patient_id,
        outcomes.endpoint,
        outcomes.event,
        patients.batch
    from {{ ref('outcomes') }} as outcomes
    inner join {{ ref('patients') }} as patients on outcomes.patient_id = patients.patient_id
    cross join settings
    where patients.cohort_role = 'development' and (settings.hold_out = 'patients' or patients.batch is not null)
),

-- Deal patients to folds like cards, the censored first, so that folds match in size and in events.
-- The shuffle is by md5 because that is the same in every version of DuckDB.
dealt as (
    select
        development.*,
        repeats.repeat,
        case settings.hold_out
            when 'batches' then dense_rank() over (partition by development.endpoint order by development.batch)
            else 1 + (row_number() over (
                partition by development.endpoint, repeats.repeat
                order by development.event, md5(concat_ws('/', settings.seed, repeats.repeat, development.patient_id))
            ) - 1) % settings.folds
        end as test_fold
    from development
    cross join settings
    cross join generate_series(1, settings.repeats) as repeats (repeat)
),

folds as (
    select distinct
        endpoint,
        test_fold as fold
    from dealt
),

every_fold as (
    select
        dealt.*,
        folds.fold,
        -- As many validate as are tested, but from a fifth to a ninth of the others: 64/16/20 for five folds, and
        -- 75/12.5/12.5 for eight.
        if(settings.hold_out = 'batches', 5, least(greatest(settings.folds - 1, 5), 9)) as validation_step,
        row_number() over (
            partition by dealt.endpoint, dealt.repeat, folds.fold, dealt.test_fold = folds.fold
            order by dealt.event, md5(concat_ws('/', settings.seed, dealt.repeat, folds.fold, dealt.patient_id))
        ) as place
    from dealt
    inner join folds on dealt.endpoint = folds.endpoint
    cross join settings
)

select
    patient_id,
    endpoint,
    repeat::integer as repeat,
    fold::integer as fold,
    case
        when test_fold = fold then 'test'
        when place % validation_step = 3 then 'validation'
        else 'train'
    end as role
from every_fold
