-- depends_on: {{ ref('settings') }}
with typed as (
    select
        *,
        -- Once spaces are gone, the c of "pT1 cN0" would make T1c.
        list_transform(
            [group_text, t_text, n_text, m_text],
            lambda text: regexp_replace(text, '(?i)[\s,;_-]+[yr]?[cp]([nm][0-3x])', ' \1', 'g')
        ) as texts
    from {{ source('raw', 'patients') }}
),

letters as (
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
        {{ stage_letters('texts[1]') }} as group_letters,
        {{ stage_letters('texts[2]') }} as t_letters,
        {{ stage_letters('texts[3]') }} as n_letters,
        {{ stage_letters('texts[4]') }} as m_letters
    from typed
),

parts as (
    select
        *,
        regexp_extract(
            group_letters,
            '^(?:AJCC)?(?:[YR]?[CP])?(?:TNM)?(?:STAGE)?(IV|I{1,3}|[0-4])([A-D][1-3]?|IS)?(?:NOS|\(.*\)|期)?$',
            ['major', 'minor']
        ) as group_parts,
        -- A whole "pT4aN2M0" may stand in any of the columns, even after its group, as in "3A (T4aN2M0)".
        regexp_replace(list_filter(
            [group_letters, t_letters, n_letters, m_letters],
            lambda letters: regexp_matches(letters, 'T(IS|[0-4X]).*N[0-3X]')
        )[1], '^(?:[^(]*\(|[0-4][A-D]?[1-3]?[,;]?)([YRCP]*T(?:IS|[0-4X]))', '\1') as whole
    from letters
),

-- Of a range such as T3/T4, neither end is known.
categories as (
    select
        *,
        regexp_replace(coalesce(t_letters, whole), '.*T[0-4].*T[0-4].*', '') as t_category,
        regexp_replace(coalesce(n_letters, whole), '.*N[0-3].*N[0-3].*', '') as n_category,
        regexp_replace(coalesce(m_letters, whole), '.*M[01].*M[01].*', '') as m_category
    from parts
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
    {{ tnm_category('T', 't_category') }} as t,
    {{ tnm_category('N', 'n_category') }} as n,
    {{ tnm_category('M', 'm_category') }} as m
from categories
