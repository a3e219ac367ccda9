"""One table against another."""
