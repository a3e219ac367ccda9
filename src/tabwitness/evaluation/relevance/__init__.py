"""Which columns carry signal: masking tests, and selection against chance."""
