models:
  - name: evaluated_patients
    description: >-
      One row a current run, evaluated endpoint and patient, averaged over repeats. The survival marts start
      here.
    data_tests:
      - grain: {arguments: {columns: [run_id, endpoint, patient_id]}}
    columns:
      - {name: evaluation_key, description: "Changes when anything that the row depends on does."}
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint evaluated."}
      - {name: cohort, description: "The cohort evaluated."}
      - {name: patient_id, description: "The ID in the clinical table, as text."}
      - {name: trained_on, description: "The endpoint trained on."}
      - {name: plugin, description: "As in runs."}
      - {name: risk, description: "The mean over repeats."}
      - {name: grade, description: "The commonest over repeats; on a tie, the worse."}
      - {name: risk_group, description: "Likewise."}
      - {name: p_short, description: "The mean over tiles and repeats."}
      - {name: p_medium, description: "The mean over tiles and repeats."}
      - {name: p_long, description: "The mean over tiles and repeats."}
      - {name: time_months, description: "As in outcomes."}
      - {name: event, description: "As in outcomes."}
      - {name: cohort_role, description: "As in patients."}
      - {name: cohort_order, description: "As in patients."}
      - {name: stage_basis, description: "As in patients."}
      - {name: stage_group, description: "As in patients."}
      - {name: stage_order, description: "As in patients."}
      - {name: tnm2, description: "As in patients."}
      - {name: tnm3, description: "As in patients."}
      - {name: tnm6, description: "As in patients."}
      - {name: t_order, description: "As in patients."}
      - {name: n_order, description: "As in patients."}
      - {name: m_order, description: "As in patients."}
      - {name: batch, description: "As in patients."}
      - {name: is_treated, description: "As in patients."}
      - {name: resamples, description: "How many give an interval."}
      - {name: stage_run_id, description: "The run of stage that it is compared with."}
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
      - {name: c_low, description: "Its 95% interval, from resamples of patients."}
      - {name: c_high, description: "The upper end."}
      - {name: uno_c, description: "Uno's C."}
      - {name: uno_c_low, description: "Its 95% interval, from resamples of patients."}
      - {name: uno_c_high, description: "The upper end."}
      - {name: uno_limit_months, description: "The last time of events that it counts."}
      - {name: logrank_p, description: "Between the grades."}
      - {name: n_paired, description: "Patients who also have a stage."}
      - {name: c_stage, description: "Stage's C on those patients."}
      - {name: c_diff, description: "The model's C minus stage's, on those patients."}
      - {name: c_diff_low, description: "Its 95% interval, from resamples of patients."}
      - {name: c_diff_high, description: "The upper end."}
      - {name: uno_diff, description: "The same for Uno's C."}
      - {name: uno_diff_low, description: "Its 95% interval, from resamples of patients."}
      - {name: uno_diff_high, description: "The upper end."}
      - {name: added_coefficient, description: "The risk's coefficient in a Cox model with stage."}
      - {name: added_p, description: "The likelihood-ratio test of adding the risk to stage."}
      - {name: added_p_holm, description: "Adjusted across the models of this endpoint and cohort."}
      - {name: adds_to_stage, description: "A positive coefficient, and an adjusted p below 0.01."}
      - {name: note, description: "Why a value is missing or doubtful."}

  - name: pairwise_comparison
    description: >-
      One row a pair of current runs, endpoint, cohort, metric and horizon, on the patients whom both scored.
    data_tests:
      - grain: {arguments: {columns: [evaluation_key, metric, horizon_months]}}
    columns:
      - {name: evaluation_key, description: "Changes when anything that the row depends on does."}
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint evaluated."}
      - {name: cohort, description: "The cohort evaluated."}
      - {name: other_run_id, description: "The run that it is compared with."}
      - {name: other_model, description: "Its name. Stage is always the other."}
      - {name: metric, description: "harrell_c, uno_c, auc (time-dependent) or plain_auc (by DeLong's test)."}
      - {name: horizon_months, description: "The time at which it is judged."}
      - {name: n, description: "Patients."}
      - {name: value, description: "The model's."}
      - {name: other_value, description: "The other model's."}
      - {name: difference, description: "The one minus the other."}
      - {name: difference_low, description: "Its 95% interval, paired."}
      - {name: difference_high, description: "The upper end."}
      - {name: p, description: "Against no difference; not adjusted."}
      - {name: note, description: "Why a value is missing or doubtful."}

  - name: fold_metrics
    description: One row a current run, endpoint, cohort, repeat and fold.
    data_tests:
      - grain: {arguments: {columns: [evaluation_key, repeat, fold]}}
    columns:
      - {name: evaluation_key, description: "Changes when anything that the row depends on does."}
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint evaluated."}
      - {name: cohort, description: "The cohort evaluated."}
      - {name: repeat, description: "The repeat of the cross-validation, from 1."}
      - {name: fold, description: "The fold."}
      - {name: n, description: "Patients."}
      - {name: events, description: "Events among them."}
      - {name: c_index, description: "Harrell's C within the fold."}
      - {name: accuracy, description: "The share predicted rightly."}
      - {name: f1, description: "Of short; for three classes, the mean of each."}
      - {name: mcc, description: "Matthews' correlation."}
      - {name: auroc, description: "Of short; for three classes, the mean of each against the rest."}
      - {name: note, description: "Why a value is missing or doubtful."}

  - name: horizon_auc
    description: One row a current run, endpoint, cohort and horizon.
    data_tests:
      - grain: {arguments: {columns: [evaluation_key, horizon_months]}}
      - holds:
          name: auc_has_a_value_or_a_reason
          arguments:
            condition: auc is not null or note is not null
    columns:
      - {name: evaluation_key, description: "Changes when anything that the row depends on does."}
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint evaluated."}
      - {name: cohort, description: "The cohort evaluated."}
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

  - name: horizon_roc
    description: >-
      One row a point of the time-dependent ROC curve of a current run, endpoint, cohort and horizon.
    data_tests:
      - holds:
          name: roc_has_a_value_or_a_reason
          arguments:
            condition: true_positive_rate is not null or note is not null
    columns:
      - {name: evaluation_key, description: "Changes when anything that the row depends on does."}
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint evaluated."}
      - {name: cohort, description: "The cohort evaluated."}
      - {name: horizon_months, description: "The time at which it is judged."}
      - {name: false_positive_rate, description: "1 - specificity."}
      - {name: true_positive_rate, description: "Sensitivity."}
      - {name: note, description: "Why a value is missing or doubtful."}

  - name: patient_survival
    description: >-
      One row a current run, endpoint, patient and horizon. Held-out, like the risk that it comes from.
    data_tests:
      - grain: {arguments: {columns: [evaluation_key, patient_id, horizon_months]}}
      - holds:
          name: survival_is_a_share
          arguments:
            condition: coalesce(survival between 0 and 1, true)
    columns:
      - {name: evaluation_key, description: "Changes when anything that the row depends on does."}
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint evaluated."}
      - {name: cohort, description: "The cohort evaluated."}
      - {name: patient_id, description: "The ID in the clinical table, as text."}
      - {name: horizon_months, description: "The time at which it is judged."}
      - name: survival
        description: The predicted chance of being free of the event. Null past the training follow-up.

  - name: brier_scores
    description: One row a current run, endpoint, cohort and horizon.
    data_tests:
      - grain: {arguments: {columns: [evaluation_key, horizon_months]}}
      - holds:
          name: brier_has_a_value_or_a_reason
          arguments:
            condition: brier is not null or note is not null
    columns:
      - {name: evaluation_key, description: "Changes when anything that the row depends on does."}
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint evaluated."}
      - {name: cohort, description: "The cohort evaluated."}
      - {name: horizon_months, description: "The time at which it is judged."}
      - {name: n, description: "Patients."}
      - {name: brier, description: "Weighted for censoring. Lower is better."}
      - {name: brier_low, description: "Its 95% interval, from resamples of patients."}
      - {name: brier_high, description: "The upper end."}
      - {name: brier_null, description: "For giving everyone the Kaplan-Meier estimate."}
      - {name: brier_stage, description: "Stage's."}
      - {name: brier_diff, description: "The model's minus stage's."}
      - {name: brier_diff_low, description: "Its 95% interval, from resamples of patients."}
      - {name: brier_diff_high, description: "The upper end."}
      - {name: observed_to_expected, description: "The Kaplan-Meier chance of the event over the mean predicted."}
      - {name: observed_to_expected_low, description: "Its 95% interval, from resamples of patients."}
      - {name: observed_to_expected_high, description: "The upper end."}
      - {name: note, description: "Why a value is missing or doubtful."}

  - name: calibration
    description: One row a current run, endpoint, cohort, horizon and quantile group of the predicted chance.
    data_tests:
      - grain: {arguments: {columns: [evaluation_key, horizon_months, group_number]}}
    columns:
      - {name: evaluation_key, description: "Changes when anything that the row depends on does."}
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint evaluated."}
      - {name: cohort, description: "The cohort evaluated."}
      - {name: horizon_months, description: "The time at which it is judged."}
      - {name: group_number, description: "From the lowest."}
      - {name: n, description: "Its patients."}
      - {name: predicted, description: "Their mean predicted chance of the event."}
      - {name: observed, description: "Their Kaplan-Meier chance of it."}
      - {name: observed_low, description: "Its 95% interval, log-log."}
      - {name: observed_high, description: "The upper end."}
      - {name: note, description: "Why a value is missing or doubtful."}

  - name: decision_curves
    description: One row a current run, endpoint, cohort, horizon and threshold.
    data_tests:
      - grain: {arguments: {columns: [evaluation_key, horizon_months, threshold]}}
      - holds:
          name: net_benefit_has_a_value_or_a_reason
          arguments:
            condition: net_benefit is not null or note is not null
    columns:
      - {name: evaluation_key, description: "Changes when anything that the row depends on does."}
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint evaluated."}
      - {name: cohort, description: "The cohort evaluated."}
      - {name: horizon_months, description: "The time at which it is judged."}
      - {name: n, description: "Patients; those with a stage, if any have one."}
      - {name: threshold, description: "The chance of the event at which one would act."}
      - {name: net_benefit, description: "Of acting on the model."}
      - {name: net_benefit_low, description: "Its 95% interval, from resamples of patients."}
      - {name: net_benefit_high, description: "The upper end."}
      - {name: treat_all, description: "Of acting for everyone."}
      - {name: stage_net_benefit, description: "Of acting on stage."}
      - {name: gain_over_stage, description: "The model's minus stage's."}
      - {name: gain_over_stage_low, description: "Its 95% interval, from resamples of patients."}
      - {name: gain_over_stage_high, description: "The upper end."}
      - {name: note, description: "Why a value is missing or doubtful."}

  - name: net_reclassification
    description: One row a current run, endpoint, cohort, horizon and kind, against stage.
    data_tests:
      - grain: {arguments: {columns: [evaluation_key, horizon_months, kind]}}
    columns:
      - {name: evaluation_key, description: "Changes when anything that the row depends on does."}
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint evaluated."}
      - {name: cohort, description: "The cohort evaluated."}
      - {name: horizon_months, description: "The time at which it is judged."}
      - {name: kind, description: "continuous, or categorical if the study states risk categories."}
      - {name: n, description: "Patients."}
      - {name: nri, description: "The sum of the next two."}
      - {name: nri_low, description: "Its 95% interval, from resamples of patients."}
      - {name: nri_high, description: "The upper end."}
      - {name: nri_events, description: "The net share of events moved up."}
      - {name: nri_events_low, description: "Its 95% interval, from resamples of patients."}
      - {name: nri_events_high, description: "The upper end."}
      - {name: nri_non_events, description: "The net share of non-events moved down."}
      - {name: nri_non_events_low, description: "Its 95% interval, from resamples of patients."}
      - {name: nri_non_events_high, description: "The upper end."}
      - {name: note, description: "Why a value is missing or doubtful."}

  - name: km_groups
    description: One row a Kaplan-Meier curve of a current run, endpoint and cohort, within strata too.
    data_tests:
      - grain: {arguments: {columns: [run_id, endpoint, cohort, curve_number]}}
    columns:
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint evaluated."}
      - {name: cohort, description: "The cohort evaluated."}
      - {name: grouping, description: "What the patients are grouped by."}
      - {name: level, description: "The group."}
      - {name: level_order, description: "From the best or first group."}
      - {name: logrank_p, description: "Between the groups."}
      - {name: stratified_by, description: "The variable or stages within which they are compared."}
      - {name: stratum, description: "Its level."}
      - {name: curve_number, description: "The order for display."}
      - {name: reference, description: "The first group, which the hazard ratio is against."}
      - {name: n, description: "Patients."}
      - {name: events, description: "Events among them."}
      - {name: median_months, description: "Null if it is not reached."}
      - {name: median_low, description: "Its 95% interval."}
      - {name: median_high, description: "The upper end."}
      - {name: hazard_ratio, description: "From a Cox model of these two groups alone."}
      - {name: hr_low, description: "Its 95% Wald interval."}
      - {name: hr_high, description: "The upper end."}
      - {name: note, description: "Why a value is missing or doubtful."}

  - name: km_curves
    description: One row a step of those curves that are of all patients.
    data_tests:
      - grain: {arguments: {columns: [run_id, endpoint, cohort, grouping, level, time_months]}}
    columns:
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint evaluated."}
      - {name: cohort, description: "The cohort evaluated."}
      - {name: grouping, description: "What the patients are grouped by."}
      - {name: level, description: "The group."}
      - {name: level_order, description: "From the best or first group."}
      - {name: logrank_p, description: "Between the groups."}
      - {name: time_months, description: "0, or a time of an event or censoring."}
      - {name: at_risk, description: "Patients at risk just before it."}
      - {name: events, description: "Events at it."}
      - {name: censored, description: "Patients censored at it."}
      - {name: survival, description: "The estimate just after it."}
      - {name: survival_low, description: "Its 95% interval, log-log."}
      - {name: survival_high, description: "The upper end."}

  - name: km_strata_curves
    description: One row a step of those curves that are within a stratum.
    data_tests:
      - holds:
          name: strata_survive_in_part
          arguments:
            condition: survival between 0 and 1
    columns:
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint evaluated."}
      - {name: cohort, description: "The cohort evaluated."}
      - {name: grouping, description: "What the patients are grouped by."}
      - {name: level, description: "The group."}
      - {name: level_order, description: "From the best or first group."}
      - {name: logrank_p, description: "Between the groups."}
      - {name: stratified_by, description: "The variable or stages within which they are compared."}
      - {name: stratum, description: "Its level."}
      - {name: time_months, description: "0, or a time of an event or censoring."}
      - {name: at_risk, description: "Patients at risk just before it."}
      - {name: events, description: "Events at it."}
      - {name: censored, description: "Patients censored at it."}
      - {name: survival, description: "The estimate just after it."}
      - {name: survival_low, description: "Its 95% interval, log-log."}
      - {name: survival_high, description: "The upper end."}

  - name: cohort_km_groups
    description: One row an endpoint, cohort and group by stage, covariate, treatment or batch.
    data_tests:
      - grain: {arguments: {columns: [endpoint, cohort, curve_number]}}
    columns:
      - {name: endpoint, description: "The endpoint evaluated."}
      - {name: cohort, description: "The cohort evaluated."}
      - {name: grouping, description: "What the patients are grouped by."}
      - {name: level, description: "The group."}
      - {name: level_order, description: "From the best or first group."}
      - {name: logrank_p, description: "Between the groups."}
      - {name: curve_number, description: "The order for display."}
      - {name: reference, description: "The first group, which the hazard ratio is against."}
      - {name: n, description: "Patients."}
      - {name: events, description: "Events among them."}
      - {name: median_months, description: "Null if it is not reached."}
      - {name: median_low, description: "Its 95% interval."}
      - {name: median_high, description: "The upper end."}
      - {name: hazard_ratio, description: "From a Cox model of these two groups alone."}
      - {name: hr_low, description: "Its 95% Wald interval."}
      - {name: hr_high, description: "The upper end."}
      - {name: note, description: "Why a value is missing or doubtful."}

  - name: cohort_km_curves
    description: One row a step of those groups' curves.
    data_tests:
      - holds:
          name: cohorts_survive_in_part
          arguments:
            condition: survival between 0 and 1
    columns:
      - {name: endpoint, description: "The endpoint evaluated."}
      - {name: cohort, description: "The cohort evaluated."}
      - {name: grouping, description: "What the patients are grouped by."}
      - {name: level, description: "The group."}
      - {name: level_order, description: "From the best or first group."}
      - {name: logrank_p, description: "Between the groups."}
      - {name: time_months, description: "0, or a time of an event or censoring."}
      - {name: at_risk, description: "Patients at risk just before it."}
      - {name: events, description: "Events at it."}
      - {name: censored, description: "Patients censored at it."}
      - {name: survival, description: "The estimate just after it."}
      - {name: survival_low, description: "Its 95% interval, log-log."}
      - {name: survival_high, description: "The upper end."}

  - name: follow_up
    description: One row an endpoint and cohort. The median is by reverse Kaplan-Meier.
    data_tests:
      - grain: {arguments: {columns: [endpoint, cohort]}}
    columns:
      - {name: evaluation_key, description: "Changes when anything that the row depends on does."}
      - {name: endpoint, description: "The endpoint evaluated."}
      - {name: cohort, description: "The cohort evaluated."}
      - {name: n, description: "Patients."}
      - {name: events, description: "Events among them."}
      - {name: median_months, description: "Null if it is not reached."}
      - {name: median_low, description: "Its 95% interval."}
      - {name: median_high, description: "The upper end."}
      - {name: longest_months, description: "The longest follow-up."}
      - {name: note, description: "Why a value is missing or doubtful."}

  - name: cox_results
    description: One row a current run, endpoint, cohort, analysis and term.
    data_tests:
      - grain: {arguments: {columns: [evaluation_key, row_number]}}
      - holds:
          name: cox_has_a_value_or_a_reason
          arguments:
            condition: hazard_ratio is not null or note is not null
    columns:
      - {name: evaluation_key, description: "Changes when anything that the row depends on does."}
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
      - {name: ph_p, description: "The test that this covariate's hazards are proportional."}
      - {name: ph_global_p, description: "The same for all covariates at once."}
      - {name: apparent_c_index, description: "The fit's C on the patients that it was fitted to, so optimistic."}
      - {name: note, description: "Why a value is missing or doubtful."}

  - name: cohort_cox
    description: One row an endpoint, cohort, analysis and term, for the clinical factors alone and together.
    data_tests:
      - grain: {arguments: {columns: [evaluation_key, row_number]}}
      - holds:
          name: cohort_cox_has_a_value_or_a_reason
          arguments:
            condition: hazard_ratio is not null or note is not null
    columns:
      - {name: evaluation_key, description: "Changes when anything that the row depends on does."}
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
      - {name: ph_p, description: "The test that this covariate's hazards are proportional."}
      - {name: ph_global_p, description: "The same for all covariates at once."}
      - {name: apparent_c_index, description: "The fit's C on the patients that it was fitted to, so optimistic."}
      - {name: note, description: "Why a value is missing or doubtful."}

  - name: subgroup_effects
    description: One row a current run, endpoint, cohort and subgroup.
    data_tests:
      - grain: {arguments: {columns: [evaluation_key, row_number]}}
      - holds:
          name: subgroup_has_a_value_or_a_reason
          arguments:
            condition: hazard_ratio is not null or note is not null
    columns:
      - {name: evaluation_key, description: "Changes when anything that the row depends on does."}
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint evaluated."}
      - {name: cohort, description: "The cohort evaluated."}
      - {name: row_number, description: "The order for display."}
      - {name: variable, description: "Stage or a covariate. A number is cut at its median."}
      - {name: level, description: "The subgroup."}
      - {name: n, description: "Patients."}
      - {name: events, description: "Events among them."}
      - {name: hazard_ratio, description: "High risk against low."}
      - {name: hr_low, description: "Its 95% Wald interval."}
      - {name: hr_high, description: "The upper end."}
      - {name: p, description: "The Wald test."}
      - {name: interaction_p, description: "The likelihood-ratio test that it differs between the levels."}
      - {name: note, description: "Why a value is missing or doubtful."}

  - name: treatment_benefit
    description: One row a current run, endpoint, cohort, set of stages, risk group and adjustment.
    data_tests:
      - grain: {arguments: {columns: [evaluation_key, stages, risk_group, is_adjusted]}}
      - holds:
          name: treatment_has_a_value_or_a_reason
          arguments:
            condition: hazard_ratio is not null or note is not null
    columns:
      - {name: evaluation_key, description: "Changes when anything that the row depends on does."}
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint evaluated."}
      - {name: cohort, description: "The cohort evaluated."}
      - {name: stages, description: "Which patients."}
      - {name: stages_order, description: "The order for display."}
      - {name: risk_group, description: "high or low."}
      - {name: is_adjusted, description: "Whether for stage and the covariates."}
      - {name: n, description: "Patients."}
      - {name: events, description: "Events among them."}
      - {name: n_treated, description: "Patients who were treated."}
      - {name: hazard_ratio, description: "Treated against untreated."}
      - {name: hr_low, description: "Its 95% Wald interval."}
      - {name: hr_high, description: "The upper end."}
      - {name: p, description: "The Wald test."}
      - {name: interaction_p, description: "The likelihood-ratio test that it differs between risk groups."}
      - {name: design, description: "observational: treatment was not assigned at random."}
      - {name: note, description: "Why a value is missing or doubtful."}

  - name: cohort_table
    description: One row a characteristic and cohort.
    data_tests:
      - grain: {arguments: {columns: [row_number, patient_group]}}
    columns:
      - {name: row_number, description: "The order for display."}
      - {name: variable, description: "Stage, a covariate or the treatment."}
      - {name: level, description: "Its level, or missing; null for a number."}
      - {name: patient_group, description: "The cohort or risk group."}
      - {name: n, description: "Patients with this level, or with a value."}
      - {name: total, description: "Patients in the group."}
      - {name: lower_quartile, description: "The 25th percentile."}
      - {name: median, description: "The 50th."}
      - {name: upper_quartile, description: "The 75th."}
      - {name: mean, description: "Of a number."}
      - {name: deviation, description: "Its standard deviation."}
      - {name: p, description: "Between the groups."}
      - {name: test, description: "Which test gave it."}

  - name: risk_group_table
    description: One row a current run, endpoint, cohort, characteristic and risk group.
    data_tests:
      - grain: {arguments: {columns: [evaluation_key, row_number, patient_group]}}
    columns:
      - {name: evaluation_key, description: "Changes when anything that the row depends on does."}
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint evaluated."}
      - {name: cohort, description: "The cohort evaluated."}
      - {name: row_number, description: "The order for display."}
      - {name: variable, description: "Stage, a covariate or the treatment."}
      - {name: level, description: "Its level, or missing; null for a number."}
      - {name: patient_group, description: "The cohort or risk group."}
      - {name: n, description: "Patients with this level, or with a value."}
      - {name: total, description: "Patients in the group."}
      - {name: lower_quartile, description: "The 25th percentile."}
      - {name: median, description: "The 50th."}
      - {name: upper_quartile, description: "The 75th."}
      - {name: mean, description: "Of a number."}
      - {name: deviation, description: "Its standard deviation."}
      - {name: p, description: "Between the groups."}
      - {name: test, description: "Which test gave it."}

  - name: risk_plot
    description: One row a current run, endpoint, patient and feature shown, of which there are at most 10.
    data_tests:
      - holds:
          name: patients_are_ranked
          arguments:
            condition: risk_rank >= 1
    columns:
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint evaluated."}
      - {name: cohort, description: "The cohort evaluated."}
      - {name: patient_id, description: "The ID in the clinical table, as text."}
      - {name: risk_rank, description: "From the lowest risk."}
      - {name: risk, description: "As in evaluated_patients."}
      - {name: risk_group, description: "high or low."}
      - {name: time_months, description: "As in outcomes."}
      - {name: event, description: "As in outcomes."}
      - {name: feature, description: "One of the final model's strongest, or else of those closest to the risk."}
      - {name: feature_rank, description: "From the strongest."}
      - {name: z_score, description: "The patient's value, standardised within the cohort."}

  - name: batch_features
    description: One row a cohort, mean cell feature and batch.
    data_tests:
      - grain: {arguments: {columns: [cohort, feature, batch]}}
    columns:
      - {name: cohort, description: "The cohort."}
      - {name: feature, description: "As in cell_features."}
      - {name: batch, description: "The batch."}
      - {name: n, description: "Its patients."}
      - {name: lower_quartile, description: "The 25th percentile."}
      - {name: median, description: "The 50th."}
      - {name: upper_quartile, description: "The 75th."}
      - {name: kruskal_p, description: "Between the batches."}

  - name: batch_scores
    description: One row a current run, endpoint, cohort and batch, with the quartiles of its risks.
    data_tests:
      - grain: {arguments: {columns: [evaluation_key, batch]}}
    columns:
      - {name: evaluation_key, description: "Changes when anything that the row depends on does."}
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint evaluated."}
      - {name: cohort, description: "The cohort evaluated."}
      - {name: batch, description: "The batch."}
      - {name: n, description: "Its patients."}
      - {name: lower_quartile, description: "The 25th percentile."}
      - {name: median, description: "The 50th."}
      - {name: upper_quartile, description: "The 75th."}
      - {name: kruskal_p, description: "Between the batches."}
      - {name: events, description: "Its events."}
      - {name: c_index, description: "Harrell's C within it."}
      - {name: note, description: "Why a value is missing or doubtful."}

  - name: core_agreement
    description: One row a cell feature or classifier, over patients with several images.
    data_tests:
      - grain: {arguments: {columns: [kind, subject]}}
    columns:
      - {name: kind, description: "feature or model."}
      - {name: subject, description: "Which."}
      - {name: patients, description: "With several images."}
      - {name: images, description: "Theirs."}
      - {name: icc, description: "The one-way intraclass correlation."}
      - {name: icc_low, description: "Its 95% interval, from the F distribution."}
      - {name: icc_high, description: "The upper end."}
      - {name: note, description: "Why a value is missing or doubtful."}

  - name: classification_metrics
    description: One row a current classifier, cohort and level, on labelled patients.
    data_tests:
      - grain: {arguments: {columns: [evaluation_key, level]}}
    columns:
      - {name: evaluation_key, description: "Changes when anything that the row depends on does."}
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint evaluated."}
      - {name: cohort, description: "The cohort evaluated."}
      - {name: scheme, description: "binary, ternary or horizon."}
      - {name: level, description: "tile or patient."}
      - {name: n, description: "Tiles or patients."}
      - {name: accuracy, description: "The share predicted rightly."}
      - {name: f1, description: "Of short; for three classes, the mean of each."}
      - {name: mcc, description: "Matthews' correlation."}
      - {name: auroc, description: "Of short; for three classes, the mean of each against the rest."}
      - {name: sensitivity, description: "The share of cases called positive."}
      - {name: specificity, description: "The share of the others called negative."}
      - {name: precision, description: "The share of positives that are cases."}
      - {name: f2, description: "F-score that weighs sensitivity twice."}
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
      - {name: predicted, description: "The vote; for a classifier of whole patients, short if the risk is high."}
      - {name: n, description: "Tiles or patients."}

  - name: roc_curves
    description: One row a current classifier, cohort, level, class and point, of which there are at most 300.
    data_tests:
      - holds:
          name: rates_are_shares
          arguments:
            condition: false_positive_rate between 0 and 1 and true_positive_rate between 0 and 1
    columns:
      - {name: evaluation_key, description: "Changes when anything that the row depends on does."}
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint evaluated."}
      - {name: cohort, description: "The cohort evaluated."}
      - {name: scheme, description: "binary, ternary or horizon."}
      - {name: level, description: "tile or patient."}
      - {name: label, description: "The class that is told from the rest."}
      - {name: false_positive_rate, description: "1 - specificity."}
      - {name: true_positive_rate, description: "Sensitivity."}
      - {name: auroc, description: "The area under the whole curve."}
