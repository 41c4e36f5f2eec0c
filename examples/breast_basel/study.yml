# Breast cancer by imaging mass cytometry: 100 patients of the Basel cohort, 27 cell types.
# Data: Jackson, Fischer et al., Nature 2020. See ../README.md.
title: Breast cancer, Basel
clinical:
  - path: ../data/cells/breast_basel_imc100/clinical.csv
    patient: PID
    endpoints:
      os:
        time: OSmonth
        unit: months
        event: Patientstatus
        event_values: [death, death by primary disease]
        censored_values: [alive, alive w metastases]
    stage: {t: PTNM_T, n: PTNM_N, m: PTNM_M}
    covariates: [age, grade, tumor_size]
cells:
  - path: ../data/cells/breast_basel_imc100/cells.parquet
    microns_per_pixel: 1
    patient: patient_id
    image: image_number
    x: cell_x
    y: cell_y
    categories: [cell_type]
# Only 9 patients die within 24 months, too few for the default thresholds. These are the ones that oncomart suggests.
labels: {binary: [72, 84]}
models: [stage, clinical, composition, contacts, signature, gin-topk]
