# Gastric cancer, ACRG (GSE62254): 300 patients, with 22 immune cell fractions.
# Data: Cristescu et al., Nat Med 2015; fractions from IOBR. See ../README.md.
title: Gastric cancer, ACRG
clinical:
  - path: ../data/omics/acrg_gse62254/iobr_acrg_clinical_cibersort.csv
    cohort: ACRG
    patient: ID
    endpoints:
      os: {time: OS_time, unit: months, event: OS_status, event_values: [1], censored_values: [0]}
      rfs: {time: RFS_time, unit: months, event: RFS_status, event_values: [1], censored_values: [0]}
    stage: {group: AJCC_Stage_confuse}
    covariates: [Age, Gender, Lauren]
features:
  - name: fractions
    path: ../data/omics/acrg_gse62254/iobr_acrg_clinical_cibersort.csv
    patient: ID
    columns: ['*cells*', Monocytes, Macrophages*, Eosinophils, Neutrophils*]
evaluation: {risk_categories: [0.25, 0.5]}
models:
  - stage
  - clinical
  - {name: lasso-cox, as: immune}
  - {name: nomogram, scores: [immune]}
