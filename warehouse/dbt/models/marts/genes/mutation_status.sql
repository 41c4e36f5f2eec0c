with calls as (
    select * from {{ source('raw', 'mutations') }}
),

sequenced as (
    select
        patient_id,
        cohort
    from {{ ref('patients') }}
    semi join calls using (patient_id)
),

-- A call with a gene and no verdict says that the gene was not assayed.
verdicts as (
    select
        patient_id,
        gene,
        bool_or(is_mutated) as is_mutated
    from calls
    where gene is not null
    group by all
),

cohorts as (
    select
        cohort,
        count(*) as patients
    from sequenced
    group by cohort
),

frequent as (
    select
        sequenced.cohort,
        verdicts.gene
    from verdicts
    inner join sequenced on verdicts.patient_id = sequenced.patient_id
    inner join cohorts on sequenced.cohort = cohorts.cohort
    cross join {{ ref('settings') }} as settings
    group by sequenced.cohort, verdicts.gene, cohorts.patients, settings.min_share_mutated
    having
        count(verdicts.is_mutated) / nullif(cohorts.patients - count(*) + count(verdicts.is_mutated), 0)
        > settings.min_share_mutated
)

select
    sequenced.patient_id,
    sequenced.cohort,
    frequent.gene,
    verdicts.gene is not null as is_mutated
from sequenced
inner join frequent on sequenced.cohort = frequent.cohort
left join verdicts on sequenced.patient_id = verdicts.patient_id and frequent.gene = verdicts.gene
where verdicts.gene is null or verdicts.is_mutated
