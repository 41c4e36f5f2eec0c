with pooled as (
    select
        patient_id,
        feature,
        band,
        sum(energy) / sum(cells) as energy
    from {{ ref('stg_framelets') }}
    -- Energies of cells or edges that have changed since are not shown.
    where
        energy is not null
        and fingerprint in (
            select present.fingerprint from {{ ref('int_fingerprints') }} as present
            where present.input = 'graphs'
        )
    group by all
)

select
    *,
    energy / nullif(sum(energy) over (partition by patient_id, feature), 0) as share
from pooled
