"""A new delivery of a table, against the good ones that its passport describes."""
