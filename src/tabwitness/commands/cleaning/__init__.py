"""From an audit and what the user accepts to the repairs that `clean` makes."""
