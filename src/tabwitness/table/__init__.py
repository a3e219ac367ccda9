"""Bytes to typed batches: dialect, header and types."""
