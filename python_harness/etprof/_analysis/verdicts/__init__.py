"""What changed between two sets of runs, and whether the change is beyond noise."""
