models:
  - name: evaluated_patients
    description: >-
      One row a current run, evaluated endpoint and patient, averaged over repeats. Every survival mart starts
      here.
    data_tests:
      - grain: {arguments: {columns: [run_id, endpoint, patient_id]}}
    columns:
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint evaluated."}
      - {name: cohort, description: "The cohort evaluated."}
      - {name: patient_id, description: "The ID in the clinical table, as text."}
      - {name: trained_on, description: "The endpoint trained on."}
      - {name: plugin, description: "As in runs."}
      - {name: risk, description: "The mean over repeats."}
      - {name: grade, description: "The commonest over repeats; on a tie, the worse."}
      - {name: p_short, description: "The mean over the patient's tiles."}
      - {name: p_medium, description: "The mean over the patient's tiles."}
      - {name: p_long, description: "The mean over the patient's tiles."}
      - {name: time_months, description: "Time to the event or to censoring. A month is 30.4375 days."}
      - {name: event, description: "True for an event, false if censored."}
      - {name: cohort_role, description: "As in patients."}
      - {name: stage_group, description: "As in patients."}
      - {name: stage_order, description: "As in patients."}
      - {name: tnm2, description: "As in patients."}
      - {name: tnm3, description: "As in patients."}
      - {name: tnm6, description: "As in patients."}
      - {name: t_order, description: "As in patients."}
      - {name: n_order, description: "As in patients."}
      - {name: m_order, description: "As in patients."}
      - {name: stage_basis, description: "As in patients."}
      - {name: stage_risk, description: "What stage alone gives this patient."}

  - name: model_comparison
    description: One row a current run, evaluated endpoint and cohort.
    data_tests:
      - grain: {arguments: {columns: [run_id, endpoint, cohort]}}
      - holds:
          name: c_is_a_share
          arguments:
            condition: coalesce(c_index between 0 and 1, true)
    columns:
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint evaluated."}
      - {name: cohort, description: "The cohort evaluated."}
      - {name: trained_on, description: "The endpoint trained on."}
      - {name: is_cross_validated, description: "If so, the intervals omit the variation from training."}
      - {name: n, description: "Patients."}
      - {name: events, description: "Events among them."}
      - {name: c_index, description: "Harrell's C of the risk."}
      - {name: c_low, description: "Its 95% interval, from 1,000 resamples of patients."}
      - {name: c_high, description: "The upper end."}
      - {name: logrank_p, description: "Between the grades."}
      - {name: n_paired, description: "Patients who also have a stage."}
      - {name: c_stage, description: "Stage's C on those patients."}
      - {name: c_diff, description: "The model's C minus stage's, on those patients."}
      - {name: c_diff_low, description: "Its 95% interval."}
      - {name: c_diff_high, description: "The upper end."}
      - {name: added_coefficient, description: "The risk's coefficient in a Cox model with stage."}
      - {name: added_p, description: "The likelihood-ratio test of adding the risk to stage."}
      - {name: added_p_holm, description: "Adjusted across the models of this endpoint and cohort."}
      - {name: adds_to_stage, description: "A positive coefficient, and an adjusted p below 0.01."}
      - {name: note, description: "Why a value is missing or doubtful."}

  - name: km_curves
    description: One row a current run, endpoint, cohort, grouping, group and time.
    data_tests:
      - grain: {arguments: {columns: [run_id, endpoint, cohort, grouping, level, time_months]}}
    columns:
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint evaluated."}
      - {name: cohort, description: "The cohort evaluated."}
      - {name: grouping, description: "What the patients are grouped by."}
      - {name: level, description: "The group."}
      - {name: level_order, description: "From the best group to the worst."}
      - {name: time_months, description: "0, or a time of an event or censoring."}
      - {name: at_risk, description: "Patients at risk just before it."}
      - {name: events, description: "Events at it."}
      - {name: censored, description: "Patients censored at it."}
      - {name: survival, description: "The estimate just after it."}
      - {name: survival_low, description: "Its 95% log-log interval."}
      - {name: survival_high, description: "The upper end."}
      - {name: logrank_p, description: "Between the groups of this grouping."}

  - name: cox_results
    description: One row a current run, endpoint, cohort, analysis and term.
    data_tests:
      - grain: {arguments: {columns: [run_id, endpoint, cohort, row_number]}}
      - holds:
          name: an_estimate_or_a_reason
          arguments:
            condition: hazard_ratio is not null or note is not null
    columns:
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint evaluated."}
      - {name: cohort, description: "The cohort evaluated."}
      - {name: analysis, description: "Its covariates, such as `grade + tnm2`."}
      - {name: is_multivariable, description: "Whether it joins more than one."}
      - {name: row_number, description: "The order for display."}
      - {name: covariate, description: "The term's covariate."}
      - {name: level, description: "Its level, for a category."}
      - {name: reference, description: "The level that it is compared with."}
      - {name: n, description: "Patients."}
      - {name: events, description: "Events among them."}
      - {name: coefficient, description: "The log hazard ratio."}
      - {name: standard_error, description: "Of the coefficient."}
      - {name: hazard_ratio, description: "For the level, or for one unit."}
      - {name: hr_low, description: "Its 95% Wald interval."}
      - {name: hr_high, description: "The upper end."}
      - {name: p, description: "The Wald test."}
      - {name: apparent_c_index, description: "The fit's C on the patients that it was fitted to, so optimistic."}
      - {name: note, description: "Why a value is missing or doubtful."}

  - name: classification_metrics
    description: One row a current classifier, cohort and level, on labelled patients.
    data_tests:
      - grain: {arguments: {columns: [run_id, cohort, level]}}
    columns:
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint evaluated."}
      - {name: cohort, description: "The cohort evaluated."}
      - {name: scheme, description: "binary or ternary."}
      - {name: level, description: "tile or patient."}
      - {name: n, description: "Tiles or patients."}
      - {name: accuracy, description: "The share predicted rightly."}
      - {name: f1, description: "Of short; for three classes, the mean of each."}
      - {name: mcc, description: "Matthews' correlation."}
      - {name: auroc, description: "Of short; for three classes, the mean of each against the rest."}
      - {name: note, description: "Why a value is missing or doubtful."}

  - name: confusion
    description: One row a current classifier, cohort, level, label and predicted class that occurs.
    data_tests:
      - grain: {arguments: {columns: [run_id, cohort, level, label, predicted]}}
    columns:
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint evaluated."}
      - {name: cohort, description: "The cohort evaluated."}
      - {name: level, description: "tile or patient."}
      - {name: label, description: "The true class."}
      - {name: predicted, description: "The vote or grade."}
      - {name: n, description: "Tiles or patients."}

  - name: roc_curves
    description: One row a current classifier, cohort, level, class and point, of which there are at most 500.
    data_tests:
      - holds:
          name: rates_are_shares
          arguments:
            condition: false_positive_rate between 0 and 1 and true_positive_rate between 0 and 1
    columns:
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint evaluated."}
      - {name: cohort, description: "The cohort evaluated."}
      - {name: scheme, description: "binary or ternary."}
      - {name: level, description: "tile or patient."}
      - {name: label, description: "The class that is told from the rest."}
      - {name: false_positive_rate, description: "1 - specificity."}
      - {name: true_positive_rate, description: "Sensitivity."}
      - {name: auroc, description: "The area under the whole curve."}
