"""What times and outputs mean: groups of runs, layers, findings, accuracy and verdicts."""
