select
    terms.run_id,
    runs.model,
    runs.endpoint,
    terms.term_order,
    terms.variable,
    terms.level,
    terms.coefficient,
    terms.standardised,
    terms.centre,
    terms.low,
    terms.high
from {{ ref('stg_run_terms') }} as terms
inner join {{ ref('runs') }} as runs on terms.run_id = runs.run_id
where runs.is_current and terms.fold is null
