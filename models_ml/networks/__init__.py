"""The cell-graph networks and their training. Needs only torch and NumPy."""
