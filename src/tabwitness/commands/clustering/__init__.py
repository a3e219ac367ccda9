"""The parts of `cluster` that read a table."""
