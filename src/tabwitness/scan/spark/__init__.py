"""The scan on Spark. Nothing imports PySpark until a table is to be read with it."""
