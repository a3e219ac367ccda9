"""Means that allow for gaps, selection and clusters."""
