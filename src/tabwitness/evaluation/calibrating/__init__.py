"""Maps from scores to honest probabilities, and the contest between them."""
