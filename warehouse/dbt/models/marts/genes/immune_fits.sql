select
    patients.patient_id,
    patients.cohort,
    fits.p_value,
    fits.correlation,
    fits.rmse,
    fits.signature_genes::integer as signature_genes
from {{ source('raw', 'immune_fits') }} as fits
inner join {{ ref('patients') }} as patients on lower(fits.patient_id) = lower(patients.patient_id)
