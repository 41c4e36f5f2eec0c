"""A simulated gastric cohort. Nothing in it comes from a real patient."""
