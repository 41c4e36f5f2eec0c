"""Pure functions on arrays and frames. dbt's Python models are thin calls into these."""
