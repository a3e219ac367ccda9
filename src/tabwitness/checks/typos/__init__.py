"""Rare near-spellings of a common value."""
