"""Nuclei from H&E slides. Its libraries are the `slides` extra."""
