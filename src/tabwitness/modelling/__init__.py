"""Feature encoding, folds and the one quick model."""
