"""The public functions: load, call the layers below, record."""
