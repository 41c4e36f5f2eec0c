"""From a study's source files to its validated raw tables."""
