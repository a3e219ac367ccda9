"""Foreign keys: what a join with the parent table would lose or multiply."""
