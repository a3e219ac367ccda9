"""The parts of `calibrate` that read and write tables."""
