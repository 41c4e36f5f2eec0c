select
    run_id,
    repeat,
    fold,
    patient_id,
    tile_id,
    p_short,
    p_medium,
    p_long,
    {{ tile_vote() }} as vote
from {{ ref('stg_run_tiles') }}
