-- A patient's group is the same whichever endpoint it is evaluated on.
with patients as (
    select distinct
        run_id,
        model,
        trained_on,
        cohort,
        patient_id,
        risk,
        risk_group
    from {{ ref('immunoscore_patients') }}
),

fingerprints as (
    select
        run_id,
        cohort,
        {{ fingerprint('run_id, cohort, patient_id, risk, risk_group') }} as fingerprint
    from patients
    group by all
)

select
    md5(fingerprints.fingerprint || settings.code_digest) as evaluation_key,
    patients.*
from patients
inner join fingerprints on patients.run_id = fingerprints.run_id and patients.cohort = fingerprints.cohort
cross join {{ ref('settings') }} as settings
