"""The audit of several tables, and of the keys between them."""
