-- depends_on: {{ ref('settings') }}
select
    suite,
    requirement,
    rows_checked,
    rows_failed
from {{ source('raw', 'checks') }}
