"""The rules in a passport: how they are checked, and how `baseline` learns them."""
