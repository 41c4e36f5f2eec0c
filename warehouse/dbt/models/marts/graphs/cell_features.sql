{{ config(materialized='view') }}

select
    images.key_offset + cells.source_row as cell_key,
    {{ feature_columns(named=true) }}
from {{ ref('int_cells') }} as cells
inner join {{ ref('images') }} as images on cells.cells_key = images.cells_key
