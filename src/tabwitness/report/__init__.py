"""Sections, tables and charts, for the terminal and as a page. It knows no command."""
