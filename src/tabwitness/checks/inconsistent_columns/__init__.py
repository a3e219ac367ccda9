"""Rows that break a relation between columns that holds in nearly all the others."""
