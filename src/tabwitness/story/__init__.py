"""The story of a score: the rows behind the predictions, and all that was done to them."""
