"""What a number of rows can tell, and what more of them would buy."""
