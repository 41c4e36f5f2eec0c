with batches as (
    select
        patient_as_typed as patient_id,
        batch,
        sum(cell_count) as cells
    from {{ ref('stg_images') }}
    where excluded_because is null and batch is not null
    group by all
)

select
    patient_id,
    first(batch order by cells desc, batch asc) as batch
from batches
group by patient_id
