"""What `estimate` reads from a table and a population, and what it says of them."""
