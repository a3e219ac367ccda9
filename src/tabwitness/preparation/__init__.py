"""From a raw table to training files."""
