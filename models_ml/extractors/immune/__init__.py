"""Immune fractions from expression."""
