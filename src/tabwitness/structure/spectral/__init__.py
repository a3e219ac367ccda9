"""Spectral clustering: a neighbour graph, its smoothest eigenvectors, and clusters of those."""
