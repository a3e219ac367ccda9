"""Text that an encoding, an escape or a spreadsheet has changed."""
