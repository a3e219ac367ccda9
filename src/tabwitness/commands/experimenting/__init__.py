"""From a table to the units of an experiment."""
