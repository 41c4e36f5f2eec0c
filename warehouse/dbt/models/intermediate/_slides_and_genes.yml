models:
  - name: int_morphology
    description: One row a patient with slides and feature of nuclear morphology. A patient's slides count as one.
    data_tests:
      - grain: {arguments: {columns: [patient_id, feature]}}

  - name: int_chosen_features
    description: One row a patient and feature that a current lasso chose in most folds, if the study has expression.
    data_tests:
      - grain: {arguments: {columns: [patient_id, feature_set, feature]}}
