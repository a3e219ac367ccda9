"""The parts of `features`: which columns and rows take part, and the user's model."""
