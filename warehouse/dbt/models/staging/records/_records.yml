models:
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
