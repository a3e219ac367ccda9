"""Assigns the rows of a long table in buckets, so that no process holds them all."""
