models:
  - name: horizon_auc_by_stage
    description: One row a current run, endpoint, cohort, major stage and horizon. Empty without stage groups.
    data_tests:
      - grain: {arguments: {columns: [evaluation_key, stage, horizon_months]}}
    columns:
      - {name: evaluation_key, description: "Changes when anything that the row depends on does."}
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint evaluated."}
      - {name: cohort, description: "The cohort evaluated."}
      - {name: stage, description: "The major stage: 0, I, II, III or IV."}
      - {name: horizon_months, description: "The time at which it is judged."}
      - {name: n, description: "Patients."}
      - {name: cases, description: "With the event by the horizon."}
      - {name: controls, description: "Followed beyond it."}
      - {name: auc, description: "Time-dependent, weighted for censoring."}
      - {name: auc_low, description: "Its 95% interval, from resamples of patients."}
      - {name: auc_high, description: "The upper end."}
      - {name: plain_auc, description: "Of cases against controls, without those censored sooner."}
      - {name: plain_auc_low, description: "Its 95% interval, DeLong's."}
      - {name: plain_auc_high, description: "The upper end."}
      - {name: wilcoxon_p, description: "The rank-sum test of their risks."}
      - {name: sensitivity, description: "The share of cases called positive."}
      - {name: specificity, description: "The share of the others called negative."}
      - {name: precision, description: "The share of positives that are cases."}
      - {name: f2, description: "F-score that weighs sensitivity twice."}
      - {name: note, description: "Why a value is missing or doubtful."}
