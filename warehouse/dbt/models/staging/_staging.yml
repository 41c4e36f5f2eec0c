models:
  - name: settings
    description: >-
      One row, from study.yml. Every other model waits for it, and it fails if the source files have changed
      since they were read.
    data_tests:
      - holds:
          name: settings_has_one_row
          arguments:
            condition: count(*) = 1
            per: true

  - name: stg_patients
    description: One row a patient, with stage and T, N and M parsed from the text as typed.
    data_tests:
      - grain: {arguments: {columns: [lower(patient_id)]}}

  - name: stg_outcomes
    description: One row a patient and endpoint, in months, whether complete or not.
    data_tests:
      - grain: {arguments: {columns: [patient_id, endpoint]}}

  - name: stg_images
    description: One row an image that was read for the cell graphs, whether used or not.
    data_tests:
      - grain: {arguments: {columns: [image_id]}}

  - name: stg_measurements
    description: One row a measured column of the cell tables.
    data_tests:
      - grain: {arguments: {columns: [stored_as]}}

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

  - name: stg_patient_values
    description: One row an imported feature or score, and patient of its file.
    data_tests:
      - holds: {name: values_have_patients, arguments: {condition: patient_as_typed is not null}}

  - name: stg_run_references
    description: One row a run, repeat, fold and patient who was not held out, with the score that its model gave them.
    data_tests:
      - holds: {name: references_are_finite, arguments: {condition: isfinite(score)}}

  - name: stg_run_terms
    description: One row a run, repeat, fold and term of a linear model.
    data_tests:
      - grain: {arguments: {columns: [run_id, repeat, fold, term_order]}}
