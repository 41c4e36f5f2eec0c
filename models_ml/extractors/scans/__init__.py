"""CT scans and their masks. Its libraries are the `ct` extra."""
