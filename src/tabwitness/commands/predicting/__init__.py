"""The parts of `predict-arms` that read and write tables. None of them can make a call."""
