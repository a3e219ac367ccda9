"""Filling gaps, by whichever method wins on known cells."""
