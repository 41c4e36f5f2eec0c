"""Model plugins, and the fold runner and tracking that serve all of them."""
