"""One check a file. Each is a pure function from evidence to findings."""
