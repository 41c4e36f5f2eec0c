"""Nuclei from H&E slides. Its libraries are the `slides` extra."""

MOST_THREADS = 8
"""As many as one slide can keep busy. Each holds about 150 MB."""
