"""Subtotals, grand totals and "all" categories that stand among the data."""
