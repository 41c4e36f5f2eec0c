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

  - name: stg_patient_values
    description: One row an imported feature or score, and patient of its file.
    data_tests:
      - holds: {name: values_have_patients, arguments: {condition: patient_as_typed is not null}}
