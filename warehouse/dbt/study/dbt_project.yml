# Put your own SQL in models/. oncomart keeps its models in .oncomart/dbt, and replaces them on an upgrade.
name: oncomart
profile: oncomart
model-paths: [.oncomart/dbt/models, models]
macro-paths: [.oncomart/dbt/macros, macros]
test-paths: [.oncomart/dbt/tests, data_tests]
flags:
  send_anonymous_usage_stats: false
vars:
  reference_dir: .oncomart/dbt/reference
models:
  +materialized: table
