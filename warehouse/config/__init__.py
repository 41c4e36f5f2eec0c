"""The schema of study.yml."""
