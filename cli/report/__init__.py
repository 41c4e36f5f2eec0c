"""The report: one self-contained HTML page, with each figure and table also as a file."""
