with patients as (
    select
        outcomes.*,
        patients.cohort,
        patients.cohort_role,
        patients.cohort_order,
        patients.stage_basis,
        patients.stage_group,
        patients.stage_order,
        patients.tnm2,
        patients.tnm3,
        patients.tnm6,
        patients.t_order,
        patients.n_order,
        patients.m_order,
        patients.batch,
        patients.is_treated
    from {{ ref('outcomes') }} as outcomes
    inner join {{ ref('patients') }} as patients on outcomes.patient_id = patients.patient_id
),

covariates as (
    select * from {{ ref('covariates') }}
),

-- Everything but the run that a survival mart depends on.
context as (
    select
        settings.resamples,
        md5(
            (select {{ fingerprint('patients') }} from patients)
            || (select {{ fingerprint('covariates') }} from covariates)
            || to_json(settings)
        ) as fingerprint
    from {{ ref('settings') }} as settings
)

select
    md5(json_array(context.fingerprint, patients.endpoint, patients.cohort)::text) as evaluation_key,
    patients.*,
    context.resamples
from patients
cross join context
