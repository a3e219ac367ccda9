"""From a table's evidence to the ties of its split, and from the split to files."""
