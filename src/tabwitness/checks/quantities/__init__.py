"""Numbers that have their unit in the cell, such as 74 bhp."""
