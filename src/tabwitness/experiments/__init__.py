"""Randomised experiments: their soundness, their effects, and when they may stop."""
