# Gastric cancer, Kosin (GSE26901): 109 patients, 39 of them with adjuvant chemotherapy, and their expression.
# Data: Oh et al., Nat Commun 2018; the signature is immunoStates (Vallania et al. 2018). See ../README.md.
title: Gastric cancer, GSE26901
clinical:
  - path: ../data/omics/gse26901/clinical.csv
    cohort: Kosin
    patient: geo_accession
    endpoints:
      os: {time: OS.m, unit: months, event: 'Death (1=yes, 0=no)', event_values: [1], censored_values: [0]}
      rfs: {time: RFS.m, unit: months, event: 'Recurrence (1=yes, 0=no)', event_values: [1], censored_values: [0]}
    stage: {group: AJCC.stage}
    covariates: [Age, Sex, Subgroup]
    treatment: {column: Adjuvant.chemo, treated_values: [Yes], untreated_values: [No]}
expression:
  path: ../data/omics/gse26901/expression_log2.parquet
  signature: ../data/omics/signatures_open/immunoStates.tsv
models: [stage, clinical, immunoscore]
