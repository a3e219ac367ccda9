"""An audit in the blocks of a report."""
