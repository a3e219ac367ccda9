"""Encoding, folds, the reference model, and predictions with their classes."""
