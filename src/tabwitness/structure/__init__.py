"""A table's structure: links between its columns, and a map and clusters of its rows."""
