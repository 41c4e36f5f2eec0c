{{ config(materialized='view') }}

select
    images.key_offset + edges.src_row as src,
    images.key_offset + edges.dst_row as dst,
    least(edges.distance_um, images.radius_um) as distance_um,
    -- The floor keeps the weight of coincident cells finite.
    images.radius_um / greatest(least(edges.distance_um, images.radius_um), 0.5) as weight
from {{ ref('int_edges') }} as edges
inner join {{ ref('images') }} as images on edges.edges_key = images.edges_key
