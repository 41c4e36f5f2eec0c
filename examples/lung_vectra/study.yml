# Non-small cell lung cancer on a Vectra 3: 153 patients, 761 images, phenotype calls only.
# Data: Johnson et al., J Thorac Oncol 2021; Wrobel and Ghosh, VectraPolarisData 2022. See ../README.md.
title: Lung cancer, Vectra
clinical:
  - path: ../data/cells/lung_vectra/clinical.csv
    patient: patient_id
    endpoints:
      os: {time: survival_days, unit: days, event: survival_status, event_values: [1], censored_values: [0]}
    stage: {group: stage}
    covariates: [age, gender]
cells:
  - path: ../data/cells/lung_vectra/cells.parquet
    microns_per_pixel: 1
    patient: patient_id
    image: patientImage_id
    x: x
    y: y
    categories: [phenotype_*]
models: [stage, clinical, composition, contacts, signature, gin-topk]
