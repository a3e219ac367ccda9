"""Before an experiment: its size and power, and a rehearsal of its test."""
