# An ImmunoScore trained on ACRG (GSE62254), and applied frozen to TCGA stomach.
# Data: Cristescu et al., Nat Med 2015, and TCGA; fractions from IOBR. See ../README.md.
title: ImmunoScore, from ACRG to TCGA
clinical:
  - path: ../data/omics/acrg_gse62254/iobr_acrg_clinical_cibersort.csv
    cohort: ACRG
    patient: ID
    endpoints:
      os: {time: OS_time, unit: months, event: OS_status, event_values: [1], censored_values: [0]}
    stage: {group: AJCC_Stage_confuse}
    covariates: [Age, Gender]
  - path: ../data/omics/tcga_stad_cibersort/iobr_stad_clinical_cibersort.csv
    cohort: TCGA
    role: external
    patient: ID
    endpoints:
      os: {time: OS_time, unit: months, event: OS_status, event_values: [1], censored_values: [0]}
    stage: {group: AJCC_Stage_confuse}
    covariates: [Age, Gender]
features:
  - name: immune
    path: ../data/omics/acrg_gse62254/iobr_acrg_clinical_cibersort.csv
    cohort: ACRG
    patient: ID
    columns: ['*cells*', Monocytes, Macrophages*, Eosinophils, Neutrophils*]
  - name: immune
    path: ../data/omics/tcga_stad_cibersort/iobr_stad_clinical_cibersort.csv
    cohort: TCGA
    patient: ID
    columns: ['*cells*', Monocytes, Macrophages*, Eosinophils, Neutrophils*]
evaluation: {horizons_months: [24, 48]}
models: [stage, immunoscore]
