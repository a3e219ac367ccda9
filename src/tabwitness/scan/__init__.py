"""Batches to mergeable summaries and a sample."""
