"""Model plugins: rows in, risk out."""
