models:
  - name: runs
    description: One row a finished training run.
    data_tests:
      - grain: {arguments: {columns: [run_id]}}
      - holds:
          name: one_current_run_a_model
          arguments:
            condition: count(*) filter (is_current) <= 1
            per: model, endpoint
    columns:
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: plugin, description: "The plugin that made it."}
      - {name: endpoint, description: "The endpoint trained on."}
      - {name: scheme, description: "The labels of a classifier."}
      - {name: is_first_fold_only, description: "Whether only the first fold was run."}
      - {name: folds, description: "How many folds were held out, over all repeats."}
      - {name: is_stale, description: "Whether data that it used has changed since."}
      - {name: is_current, description: "The newest run of its model and endpoint that is not stale."}
      - {name: changed_inputs, description: "What made it stale."}
      - {name: method, description: "What the model was, in words."}
      - {name: missing_values, description: "Its rule for them."}
      - {name: settings, description: "All its settings, as JSON."}
      - {name: data_fingerprint, description: "A hash of the data that it used."}
      - {name: finished_at_utc, description: "When it finished."}

  - name: run_folds
    description: One row a run, repeat and fold, and one for the run's final model.
    data_tests:
      - grain: {arguments: {columns: [run_id, repeat, fold]}}
    columns:
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: repeat, description: "The repeat of the cross-validation, from 1."}
      - {name: fold, description: "The fold, from 1. Null for the final model and external patients."}
      - {name: n_train, description: "Patients trained on."}
      - {name: n_validation, description: "Patients for validation."}
      - {name: n_test, description: "Patients held out."}
      - {name: centre, description: "Subtracted from a score to give a risk."}
      - {name: spread, description: "What it is then divided by."}
      - {name: cutoff, description: "Scores above it are graded high."}
      - {name: is_fitted, description: "False for stage groups and imported scores."}
      - {name: is_log_hazard, description: "Whether the score is a Cox model's linear predictor."}
      - {name: note, description: "What the plugin had to say about the fit."}

  - name: tile_predictions
    description: One row a run, repeat and tile of a held-out or external patient.
    data_tests:
      - grain: {arguments: {columns: [run_id, repeat, tile_id]}}
    columns:
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: repeat, description: "The repeat of the cross-validation, from 1."}
      - {name: fold, description: "The fold, from 1. Null for the final model and external patients."}
      - {name: patient_id, description: "The ID in the clinical table, as text."}
      - {name: tile_id, description: "As in cells."}
      - {name: p_short, description: "The probability of short."}
      - {name: p_medium, description: "The probability of medium; 0 for binary."}
      - {name: p_long, description: "The probability of long."}
      - {name: vote, description: "The likeliest class; on a tie, the worse."}

  - name: patient_predictions
    description: One row a run, repeat and held-out or external patient.
    data_tests:
      - grain: {arguments: {columns: [run_id, repeat, patient_id]}}
      - holds:
          name: risks_are_finite
          arguments:
            condition: isfinite(risk) and grade is not null
    columns:
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint trained on."}
      - {name: repeat, description: "The repeat of the cross-validation, from 1."}
      - {name: fold, description: "The fold, from 1. Null for the final model and external patients."}
      - {name: patient_id, description: "The ID in the clinical table, as text."}
      - name: risk
        description: >-
          Higher is worse. The score, in standard deviations of its fold's own fitting patients; for `stage`,
          the stage order.
      - {name: risk_group, description: "high or low, by the cut-off that its fold's fitting patients gave."}
      - {name: grade, description: "short, medium or long by the votes of tiles. Otherwise high or low."}
      - {name: score, description: "The model's own output. For tiles, the mean of p_short + p_medium / 2."}
      - {name: votes_short, description: "Tiles that voted short."}
      - {name: votes_medium, description: "Tiles that voted medium."}
      - {name: votes_long, description: "Tiles that voted long."}
      - {name: p_short, description: "The mean over the patient's tiles."}
      - {name: p_medium, description: "The mean over the patient's tiles."}
      - {name: p_long, description: "The mean over the patient's tiles."}
      - {name: is_current, description: "As in runs."}

  - name: model_terms
    description: >-
      One row a current linear model and term of its final formula. The score is the sum over variables of the
      coefficient times the value (or of the level's coefficient), less the variable's centre.
    data_tests:
      - grain: {arguments: {columns: [run_id, variable, level]}}
    columns:
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint trained on."}
      - {name: term_order, description: "The order for display."}
      - {name: variable, description: "A feature, a covariate, stage or another model's risk."}
      - {name: level, description: "For a category. Its first level has a coefficient of 0."}
      - {name: coefficient, description: "The log hazard ratio for one unit, or for the level."}
      - {name: standardised, description: "The same for one standard deviation."}
      - {name: centre, description: "The variable's mean contribution among the development patients."}
      - {name: low, description: "The least value among them."}
      - {name: high, description: "The greatest."}

  - name: feature_selection
    description: One row a current lasso model and feature that it chose in any fold or in its final model.
    data_tests:
      - grain: {arguments: {columns: [run_id, feature]}}
    columns:
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint trained on."}
      - {name: feature, description: "As in patient_features."}
      - {name: folds_chosen, description: "Folds, over all repeats, in which its coefficient was not zero."}
      - {name: folds, description: "All folds."}
      - {name: share_chosen, description: "The one over the other."}
      - {name: mean_coefficient, description: "For one unit, over the folds that chose it."}
      - {name: mean_standardised, description: "The same for one standard deviation."}
      - {name: final_coefficient, description: "In the final model, if that chose it."}
