"""Rows as points: the forest autoencoder, and how well a map keeps a table."""
