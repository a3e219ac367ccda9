"""The made-up tables that `demo` writes and the guides follow.

Each module has `tables()`, which gives seeded tables by file name (less `.csv`), and `TARGET`.
The table that has the module's name is the one that `demo` audits.
"""
