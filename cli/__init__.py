"""The commands, the simulated demo and the report."""
