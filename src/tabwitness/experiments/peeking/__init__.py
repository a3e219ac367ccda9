"""Whether a running experiment may stop, by a rule that allows for looking early."""
