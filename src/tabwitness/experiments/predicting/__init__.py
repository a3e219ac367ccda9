"""A language model's prediction for every row under every arm."""
