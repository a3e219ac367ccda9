"""Parts of a table that do not leak into one another."""
