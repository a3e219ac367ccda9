"""Whether a score is real: metrics with intervals, thresholds, slices and comparisons."""
