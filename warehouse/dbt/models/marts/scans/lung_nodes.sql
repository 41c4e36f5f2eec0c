-- depends_on: {{ ref('settings') }}
select * exclude (features) from {{ source('raw', 'lung_nodes') }}
