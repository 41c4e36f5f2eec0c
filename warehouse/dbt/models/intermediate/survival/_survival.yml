models:
  - name: int_cohort_patients
    description: >-
      One row a patient and endpoint, with a key that changes whenever the clinical data, settings or code do.
    data_tests:
      - grain: {arguments: {columns: [patient_id, endpoint]}}

  - name: int_evaluated_predictions
    description: One row a current run, evaluated endpoint, repeat and patient.
    data_tests:
      - grain: {arguments: {columns: [evaluation_key, repeat, patient_id]}}

  - name: int_fold_patients
    description: The same for cross-validated patients, with a classifier's labels.
    data_tests:
      - grain: {arguments: {columns: [evaluation_key, repeat, patient_id]}}

  - name: int_references
    description: >-
      One row a current run, endpoint, repeat, fold and patient from whom that fold learns its probabilities.
    data_tests:
      - grain: {arguments: {columns: [run_id, endpoint, repeat, fold, patient_id]}}

  - name: int_horizon_patients
    description: >-
      One row a current run, endpoint, patient and horizon, with the model's and stage's probability of the
      event.
    data_tests:
      - grain: {arguments: {columns: [evaluation_key, patient_id, horizon_months]}}

  - name: int_model_pairs
    description: One row a pair of current runs, endpoint and cohort.
    data_tests:
      - holds:
          name: pairs_are_of_two_runs
          arguments:
            condition: run_id != other_run_id

  - name: int_classified
    description: One row a current classifier and labelled patient or tile, averaged over repeats.
    data_tests:
      - holds:
          name: classes_are_known
          arguments:
            condition: predicted in ('short', 'medium', 'long')

  - name: int_model_results
    description: One row a current run, endpoint and cohort, before adjustment across models.
    data_tests:
      - grain: {arguments: {columns: [evaluation_key]}}

  - name: int_model_curves
    description: One row a Kaplan-Meier curve of a current run, with its steps as lists.
    data_tests:
      - grain: {arguments: {columns: [evaluation_key, curve_number]}}

  - name: int_cohort_curves
    description: One row a Kaplan-Meier curve of a cohort, with its steps as lists.
    data_tests:
      - grain: {arguments: {columns: [evaluation_key, curve_number]}}

  - name: int_batch_values
    description: One row a patient with a batch, and mean cell feature.
    data_tests:
      - grain: {arguments: {columns: [patient_id, feature]}}

  - name: int_core_values
    description: One row a feature or classifier, and image of a patient who has several.
    data_tests:
      - grain: {arguments: {columns: [kind, subject, image_id]}}

  - name: int_nomogram_axes
    description: One row a current nomogram and variable.
    data_tests:
      - grain: {arguments: {columns: [run_id, variable]}}
