"""Judging labels and predictions."""
