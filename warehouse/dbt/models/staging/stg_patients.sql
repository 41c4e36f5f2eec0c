-- depends_on: {{ ref('settings') }}
with letters as (
    select
        patient_id,
        if(is_locked, cohort || ' (locked test)', cohort) as cohort,
        if(is_locked, 'external', cohort_role) as cohort_role,
        dense_rank() over (order by cohort_number, is_locked) as cohort_order,
        batch,
        is_treated,
        site,
        edition,
        nullif(concat_ws(' ', group_text, t_text, n_text, m_text), '') as stage_as_typed,
        {{ stage_letters('group_text') }} as group_letters,
        {{ stage_letters('t_text') }} as t_letters,
        {{ stage_letters('n_text') }} as n_letters,
        {{ stage_letters('m_text') }} as m_letters
    from {{ source('raw', 'patients') }}
),

parts as (
    select
        *,
        regexp_extract(
            group_letters,
            '^(?:AJCC)?(?:[YR]?[CP])?(?:TNM)?(?:STAGE)?(IV|I{1,3}|[0-4])([A-D][1-3]?|IS)?(?:NOS|\(.*\)|期)?$',
            ['major', 'minor']
        ) as group_parts,
        -- A whole "pT4aN2M0" may stand in any of the columns.
        list_filter(
            [group_letters, t_letters, n_letters, m_letters],
            lambda letters: regexp_matches(letters, 'T(IS|[0-4X]).*N[0-3X]')
        )[1] as whole
    from letters
)

select
    patient_id,
    cohort,
    cohort_role,
    cohort_order,
    batch,
    is_treated,
    case
        when regexp_matches(site, '^(gastric|stomach|stad)\b') then 'stomach'
        when regexp_matches(site, '^(lung|nsclc|luad|lusc)\b') then 'lung'
        else site
    end as site,
    nullif(regexp_extract(edition, '\d+'), '') as edition,
    stage_as_typed,
    nullif(
        coalesce(['I', 'II', 'III', 'IV'][try_cast(group_parts['major'] as integer)], group_parts['major'])
        || group_parts['minor'],
        ''
    ) as reported_group,
    nullif(lower(regexp_extract(coalesce(whole, t_letters), '^(Y?[CPR]|Y)T', 1)), '') as stage_prefix,
    {{ tnm_category('T', 'coalesce(t_letters, whole)') }} as t,
    {{ tnm_category('N', 'coalesce(n_letters, whole)') }} as n,
    {{ tnm_category('M', 'coalesce(m_letters, whole)') }} as m
from parts
