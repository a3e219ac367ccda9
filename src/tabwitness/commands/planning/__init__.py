"""The questions that `plan` answers, and what `augmentation` shares with them."""
