models:
  - name: model_baselines
    description: >-
      One row a current Cox model and horizon. Its final model's survival is exp(-cumulative_hazard *
      exp(score)).
    data_tests:
      - grain: {arguments: {columns: [run_id, horizon_months]}}
    columns:
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint trained on."}
      - {name: horizon_months, description: "The time at which it is judged."}
      - {name: cumulative_hazard, description: "At a score of 0. Null past the follow-up."}
      - {name: survival, description: "At a score of 0."}

  - name: nomogram_points
    description: One row a current nomogram and level, or round value of a number.
    data_tests:
      - holds:
          name: points_are_0_to_100
          arguments:
            condition: points between -1e-6 and 100 + 1e-6
    columns:
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint trained on."}
      - {name: term_order, description: "The order for display."}
      - {name: variable, description: "As in model_terms."}
      - {name: level, description: "For a category."}
      - {name: value, description: "For a number."}
      - {name: points, description: "What it is worth."}
      - {name: points_per_unit, description: "For a number, whose points are linear."}

  - name: nomogram_scale
    description: >-
      One row a current nomogram and horizon. Survival is exp(-hazard_at_no_points * exp(points *
      log_hazard_per_point)).
    data_tests:
      - grain: {arguments: {columns: [run_id, horizon_months]}}
    columns:
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint trained on."}
      - {name: horizon_months, description: "The time at which it is judged."}
      - {name: hazard_at_no_points, description: "The cumulative hazard. Null past the follow-up."}
      - {name: log_hazard_per_point, description: "What a point is worth."}
      - {name: score_at_no_points, description: "The model's score there."}

  - name: nomogram_survival
    description: >-
      One row a current nomogram, patient and horizon, from its final model. Development patients trained that
      model, so do not judge it by these.
    data_tests:
      - grain: {arguments: {columns: [run_id, patient_id, horizon_months]}}
    columns:
      - {name: run_id, description: "MLflow's ID of the run."}
      - {name: model, description: "The model's name."}
      - {name: endpoint, description: "The endpoint trained on."}
      - {name: patient_id, description: "The ID in the clinical table, as text."}
      - {name: horizon_months, description: "The time at which it is judged."}
      - {name: total_points, description: "The sum of the patient's points."}
      - {name: survival, description: "The predicted chance of being free of the event."}
