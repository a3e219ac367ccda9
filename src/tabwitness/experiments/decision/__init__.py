"""Whether to ship: what counts as good, and the rule that decides."""
