# Runs the package's own models on the study that ONCOMART_STUDY names, or else on ./demo.
name: oncomart
profile: oncomart
model-paths: [warehouse/dbt/models]
macro-paths: [warehouse/dbt/macros]
test-paths: [warehouse/dbt/tests]
flags:
  send_anonymous_usage_stats: false
vars:
  reference_dir: warehouse/dbt/reference
models:
  +materialized: table
