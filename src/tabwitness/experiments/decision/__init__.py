"""Whether to ship: what counts as good, the rule that decides, and its report."""
