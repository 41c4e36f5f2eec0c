with sums as (
    select
        cells_key,
        [{{ feature_columns(aggregate='sum') }}]::double[] as totals,
        [{{ feature_columns(aggregate='count') }}]::bigint[] as counts
    from {{ ref('int_cells') }}
    group by cells_key
)

select
    images.image_id,
    images.patient_id,
    features.feature,
    features.marker,
    sums.counts[features.feature_number] as cells,
    sums.totals[features.feature_number] / sums.counts[features.feature_number] as value
from sums
inner join {{ ref('images') }} as images on sums.cells_key = images.cells_key
cross join {{ ref('int_features') }} as features
