models:
  - name: immunoscore_path
    description: >-
      One row a current run, fold, penalty and cell type that ever enters the lasso. For a radiomic ImmunoScore, of
      the ImmunoScore that is its label.
    columns:
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint trained on."}
      - {name: repeat, description: "Of the cross-validation."}
      - {name: fold, description: "Null for the final model."}
      - {name: penalty, description: "The lasso's, on glmnet's scale."}
      - {name: cell_type, description: "The feature's name."}
      - {name: coefficient, description: "The log hazard ratio for one standard deviation, before the Cox refit."}

  - name: immunoscore_penalties
    description: >-
      One row a current run, fold and penalty. The lasso's cross-validation, within the fold's training patients.
    columns:
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint trained on."}
      - {name: repeat, description: "Of the cross-validation."}
      - {name: fold, description: "Null for the final model."}
      - {name: penalty, description: "The lasso's, on glmnet's scale."}
      - {name: deviance, description: "Held-out partial likelihood deviance for each event."}
      - {name: deviance_error, description: "Its standard error across the inner folds."}
      - {name: is_chosen, description: "Whether the cell types were chosen at this penalty."}

  - name: immunoscore_patients
    description: >-
      One row a current ImmunoScore or radiomic ImmunoScore, evaluated endpoint, and held-out or external patient.
    data_tests:
      - grain: {arguments: {columns: [run_id, endpoint, patient_id]}}
    columns:
      - {name: evaluation_key, description: "Changes with the run, the data and the settings."}
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: trained_on, description: "The run's endpoint."}
      - {name: endpoint, description: "The endpoint evaluated."}
      - {name: cohort, description: "The patients' cohort."}
      - {name: patient_id, description: "The ID in the clinical table, as text."}
      - {name: is_radiomic, description: "Whether the risk is from a scan."}
      - {name: time_months, description: "As in outcomes."}
      - {name: event, description: "As in outcomes."}
      - {name: risk, description: "Averaged over repeats."}
      - {name: risk_group, description: "High or low, by the training patients' median."}
      - name: immunoscore_group
        description: >-
          For a radiomic score, high or low by the ImmunoScore of the fold that held the patient out. Null without
          fractions, or if that fold had no ImmunoScore.

  - name: immunoscore_splits
    description: >-
      One row a current ImmunoScore or radiomic ImmunoScore, evaluated endpoint, cohort and cut-off.
    columns:
      - {name: evaluation_key, description: "Changes with the run, the data and the settings."}
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint evaluated."}
      - {name: cohort, description: "The patients' cohort."}
      - {name: cut_off, description: "The frozen `training median`, or the paper's `cohort median` of the evaluated risks."}
      - {name: n, description: "Patients."}
      - {name: events, description: "Their events."}
      - {name: n_high, description: "Patients above the cut-off."}
      - {name: hazard_ratio, description: "High against low."}
      - {name: hr_low, description: "Its 95% Wald interval."}
      - {name: hr_high, description: "Its 95% Wald interval."}
      - {name: logrank_p, description: "Of high against low."}
      - {name: note, description: "Why there is no number, or why it is doubtful."}

  - name: immunoscore_roc
    description: >-
      One row a current radiomic ImmunoScore, evaluated endpoint, cohort and point of its ROC curve for a high
      ImmunoScore, on held-out or external patients. Where there is no curve, one row gives the reason.
    columns:
      - {name: evaluation_key, description: "Changes with the run, the data and the settings."}
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint evaluated."}
      - {name: cohort, description: "The patients' cohort."}
      - {name: n_high, description: "Patients whose ImmunoScore is high."}
      - {name: n_low, description: "Patients whose ImmunoScore is low."}
      - {name: auc, description: "The area under the curve. Ties count half."}
      - {name: auc_low, description: "Its 95% interval, by DeLong's method."}
      - {name: auc_high, description: "Its 95% interval, by DeLong's method."}
      - {name: false_positive_rate, description: "One less the specificity."}
      - {name: true_positive_rate, description: "The sensitivity."}
      - {name: note, description: "Why there is no number, or why it is doubtful."}

  - name: relief_weights
    description: >-
      One row a current radiomic ImmunoScore, fold and feature that Relief kept.
    columns:
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint trained on."}
      - {name: repeat, description: "Of the cross-validation."}
      - {name: fold, description: "Null for the final model."}
      - {name: feature_rank, description: "1 for the greatest weight."}
      - {name: feature, description: "The feature's name."}
      - {name: weight, description: "Relief's, from -1 to 1."}
      - {name: is_used, description: "Whether the SVM reads it."}

  - name: relief_auc
    description: >-
      One row a current radiomic ImmunoScore, fold and number of features tried. The peak was chosen, so it is no
      estimate of performance; immunoscore_roc has that.
    columns:
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint trained on."}
      - {name: repeat, description: "Of the cross-validation."}
      - {name: fold, description: "Null for the final model."}
      - {name: features, description: "How many of Relief's best."}
      - {name: auc, description: "The mean over inner folds, each of which ranked the features without its held-out patients."}
      - {name: auc_error, description: "Its standard error across them."}
      - {name: is_chosen, description: "Whether the SVM uses this many."}
