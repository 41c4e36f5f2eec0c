# Clear cell kidney cancer: 150 features of nuclear morphology for 410 TCGA patients.
# Data: Cheng et al., Cancer Res 2017. See ../README.md.
title: Kidney cancer, nuclear morphology
clinical:
  - path: ../data/omics/cheng_kirc_morphology/clinical.csv
    patient: pid
    endpoints:
      os: {time: time, unit: days, event: death, event_values: [1], censored_values: [0]}
    stage: {group: stage}
    covariates:
      - age
      - gender
      - {column: grade, groups: {G1-2: [G1, G2], G3-4: [G3, G4]}, reference: G1-2}
features:
  - {name: morphology, path: ../data/omics/cheng_kirc_morphology/image_features.csv, patient: pid}
mutations: {path: ../data/omics/cheng_kirc_morphology/mutations_long.tsv.gz}
models:
  - {name: lasso-cox, screen_p: 0.05, leave_one_out: true}
