"""How `impute` reads its tables as numbers, and writes them filled."""
