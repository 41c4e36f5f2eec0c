"""Radiomic features of a lesion, as PyRadiomics defines and names them. Its libraries are the `ct` extra."""
