models:
  - name: tuning_trials
    description: One row a tuned run, repeat, fold and trial. No trial saw its fold's test patients.
    data_tests:
      - grain: {arguments: {columns: [run_id, repeat, fold, trial]}}
    columns:
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint trained on."}
      - {name: repeat, description: "The repeat of the cross-validation, from 1."}
      - {name: fold, description: "The fold, from 1. Null for the final model's search."}
      - {name: trial, description: "Its number in the search, from 1."}
      - {name: settings, description: "Those that it tried, as JSON."}
      - {name: status, description: "complete, pruned or failed."}
      - {name: steps, description: "Epochs or inner folds that it ran."}
      - {name: search_loss, description: "Validation loss, or 1 less the inner C-index. Optimistic: never report it."}
      - {name: is_chosen, description: "Whether the fold's model has these settings."}
      - {name: is_current, description: "Whether the run is."}

  - name: ablation
    description: One row a current run that `oncomart ablate` was run on, and variant of its data.
    data_tests:
      - grain: {arguments: {columns: [run_id, variant]}}
    columns:
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint trained on."}
      - {name: variant, description: "all features, positions shuffled, or without a marker."}
      - {name: marker, description: "The marker or category that was dropped, or morphology."}
      - {name: seeds, description: "How often it was cross-validated."}
      - {name: c_index, description: "Held out, over all development patients; the mean over seeds."}
      - {name: c_change, description: "Against all features. Below zero, the model needed what was removed."}
      - {name: c_change_sd, description: "Its standard deviation over seeds."}
      - {name: c_change_low, description: "The lower end of its 95% interval, from resampling patients."}
      - {name: c_change_high, description: "The upper end."}
      - {name: c_change_by_seed, description: "The change with each seed."}

  - name: framelet_energy
    description: One row a patient, cell feature and band. Empty until `oncomart framelets` has run on the present cells.
    data_tests:
      - grain: {arguments: {columns: [patient_id, feature, band]}}
    columns:
      - {name: patient_id, description: "The ID in the clinical table, as text."}
      - {name: feature, description: "A column of cell_features."}
      - {name: band, description: "low, or high 1 (the finest), high 2 and so on."}
      - {name: energy, description: "The mean squared coefficient. The bands add up to the variance within images."}
      - {name: share, description: "Of that variance. Null for a feature that does not vary."}

  - name: new_predictions
    description: One row a batch of `oncomart predict` and patient. These are in no evaluation.
    data_tests:
      - grain: {arguments: {columns: [batch_id, patient_id]}}
    columns:
      - {name: batch_id, description: "One for each use of the command."}
      - {name: run_id, description: "The run whose final model gave the score."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint trained on."}
      - {name: patient_id, description: "As the new files have it."}
      - {name: risk, description: "Standard deviations from the training patients' mean score. Higher is worse."}
      - {name: risk_group, description: "high above the training patients' median, else low."}
      - {name: score, description: "The model's own output."}
      - {name: is_flagged, description: "Whether the patient is unlike anyone in training."}
      - {name: flags, description: "In which features."}
      - {name: note, description: "Why there is no score, or that the model is empty."}
      - {name: predicted_at_utc, description: "When."}

  - name: model_drivers
    description: One row a current run, and numeric feature that it weighs or spatial feature that its risk follows.
    data_tests:
      - grain: {arguments: {columns: [run_id, feature]}}
    columns:
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint trained on."}
      - {name: feature, description: "The feature's name."}
      - {name: weight, description: "The final model's log hazard ratio for one standard deviation. Null for networks."}
      - {name: folds_agreeing, description: "Folds whose weight has that sign and at least a quarter of that size."}
      - {name: folds, description: "Folds in all."}
      - {name: risk_correlation, description: "Pearson's, between the feature and the held-out risk."}
      - {name: higher_is, description: "worse or better, by the weight or else by the correlation."}
