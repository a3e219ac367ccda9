"""Cells that break the shape of their column."""
