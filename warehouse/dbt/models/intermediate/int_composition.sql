with means as (
    select
        images.patient_id,
        [{{ feature_columns(aggregate='avg') }}]::double[] as means
    from {{ ref('int_cells') }} as cells
    inner join {{ ref('images') }} as images on cells.cells_key = images.cells_key
    group by images.patient_id
)

select
    means.patient_id,
    features.feature,
    -- A sum's last digits depend on the order in which threads add it up.
    printf('%.12g', means.means[features.feature_number])::double as value
from means
cross join {{ ref('int_features') }} as features
