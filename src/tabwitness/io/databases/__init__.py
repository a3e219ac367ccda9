"""Tables in databases. Each is read once, into a private spool that every pass then reads."""
