"""Learning from good deliveries what the next must look like."""
