"""The reference model's score, before and after each repair."""
