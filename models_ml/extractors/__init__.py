"""Plugins that turn measurements into rows."""
