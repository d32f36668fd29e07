"""Response families, and their fits by Newton's method."""
