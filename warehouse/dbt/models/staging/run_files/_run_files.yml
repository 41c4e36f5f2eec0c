# When only runs/ has changed, a build selects this folder and what follows from it. dbt wants a file for each table,
# and each refers to `settings` so that it waits for the check that the study's files were loaded.
models:
  - name: stg_runs
    description: One row a finished run, from runs/*/run.json.
    data_tests:
      - grain: {arguments: {columns: [run_id]}}

  - name: stg_run_split
    description: One row a run, repeat, fold and patient, as the run was trained.
    data_tests:
      - grain: {arguments: {columns: [run_id, repeat, fold, patient_id]}}

  - name: stg_run_scales
    description: One row a run, repeat and fold, and one for the final model.
    data_tests:
      - holds:
          name: spreads_are_positive
          arguments:
            condition: spread > 0 and isfinite(centre)

  - name: stg_run_scores
    description: One row a run, repeat and held-out or external patient. The score is null where tiles vote.
    data_tests:
      - grain: {arguments: {columns: [run_id, repeat, patient_id]}}

  - name: stg_run_tiles
    description: One row a run, repeat and tile of a held-out or external patient.
    data_tests:
      - holds:
          name: probabilities_sum_to_one
          arguments:
            condition: abs(p_short + p_medium + p_long - 1) < 1e-4

  - name: stg_run_references
    description: One row a run, repeat, fold and patient who was not held out, with the score that its model gave them.
    data_tests:
      - holds: {name: references_are_finite, arguments: {condition: isfinite(score)}}

  - name: stg_run_terms
    description: One row a run, repeat, fold and term of a linear model.
    data_tests:
      - grain: {arguments: {columns: [run_id, repeat, fold, term_order]}}

  - name: stg_trials
    description: One row a tuned run, repeat, fold and trial.
  - name: stg_details
    description: One row a value that a fold's model had to show, such as a point on its path of coefficients.
  - name: stg_ablation
    description: One row an ablated run, variant and seed.
  - name: stg_framelets
    description: One row an image, feature and band.
  - name: stg_predictions
    description: One row a batch of `oncomart predict` and patient.
