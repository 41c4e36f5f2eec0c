# Non-small-cell lung cancer: 190 radiomic features of 421 patients' tumours, and death within five years.
# Data: NSCLC-Radiomics (Lung1), Aerts et al., Nat Commun 2014. See ../README.md.
# Whoever extracted the features had already dropped some, by variance and correlation over all the patients.
title: Lung cancer, radiomics
clinical:
  - path: ../data/omics/nsclc_radiomics_lung1/pyradiomics_features.parquet
    patient: PatientID
    endpoints:
      os: {time: Survival.time, unit: days, event: deadstatus.event, event_values: [1], censored_values: [0]}
    stage: {group: Overall.Stage}
    covariates: [age, gender, Histology]
features:
  - name: radiomics
    path: ../data/omics/nsclc_radiomics_lung1/pyradiomics_features.parquet
    patient: PatientID
    columns: [original_*, wavelet-*]
labels: {horizon: 60}
validation: {folds: 8}  # 75% to train, 12.5% to validate and 12.5% to test
models:
  - stage
  - clinical
  - {name: classical, learner: tree}
  - {name: classical, learner: svm}
  - {name: classical, learner: logistic}
  - {name: classical, learner: lasso}
  - {name: classical, learner: knn}
  - {name: classical, learner: kmeans}
  - classical  # whichever of the six each fold's validation patients choose
