{{ config(materialized='view') }}

select
    images.key_offset + cells.source_row as cell_key
    {%- for column in feature_columns() %},
        {{ column.sql }} as {{ sql_name(column.name) }}
    {%- endfor %}
from {{ ref('int_cells') }} as cells
inner join {{ ref('images') }} as images on cells.cells_key = images.cells_key
