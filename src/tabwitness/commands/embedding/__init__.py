"""The private parts of `embed`."""
