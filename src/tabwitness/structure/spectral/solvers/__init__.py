"""Three ways to the lowest eigenpairs above zero of a connected graph's Laplacian."""
