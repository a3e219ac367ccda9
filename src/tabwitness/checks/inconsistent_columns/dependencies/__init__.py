"""Functional dependencies: one column nearly determines another."""
