"""Repairs of single cells, and what they changed."""
