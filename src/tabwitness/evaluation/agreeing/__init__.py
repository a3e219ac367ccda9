"""Raters' agreement, their reliability, and the labels that they most likely mean."""
