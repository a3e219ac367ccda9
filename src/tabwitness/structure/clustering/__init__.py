"""Clusters of rows: what sets each apart, and whether it can be trusted."""
