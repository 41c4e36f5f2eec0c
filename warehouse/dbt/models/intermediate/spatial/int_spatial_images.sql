with channels as (
    select {{ fingerprint('channel_number, kind, stored_as, level') }} as fingerprint
    from {{ ref('spatial_channels') }}
)

select
    images.cells_key,
    images.edges_key,
    images.cell_count,
    hash(concat_ws('/', images.edges_key, channels.fingerprint)) as spatial_key
from {{ ref('int_images') }} as images
cross join channels
