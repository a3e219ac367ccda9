"""From the survey to suspects, and to a plan of what to count exactly."""
