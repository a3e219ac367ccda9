"""Results with no cell's value in them.

Nothing is scrubbed. A new result is built from the few facts that are known to be safe, so what a
later check adds to its findings cannot leak.
"""
