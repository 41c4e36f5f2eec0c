models:
  - name: int_shared_patients
    description: The rows of evaluated_patients whose patient every model of the endpoint and cohort scored.

  - name: shared_comparison
    description: >-
      One row a current run, evaluated endpoint and cohort, on only the patients whom every one of those runs scored.
      Runs of the first fold alone are left out.
    columns:
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint that it is judged on."}
      - {name: cohort, description: "The cohort."}
      - {name: n, description: "The shared patients."}
      - {name: events, description: "Their events."}
      - {name: c_index, description: "Harrell's C."}
      - {name: c_low, description: "The lower end of its 95% interval."}
      - {name: c_high, description: "The upper end."}
      - {name: c_diff, description: "Harrell's C less that of stage, among those who have a stage."}
      - {name: c_diff_low, description: "The lower end of its 95% interval."}
      - {name: c_diff_high, description: "The upper end."}
      - {name: uno_c, description: "Uno's C."}
      - {name: uno_c_low, description: "The lower end of its 95% interval."}
      - {name: uno_c_high, description: "The upper end."}
      - {name: note, description: "Why a figure is missing."}
