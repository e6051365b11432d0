"""What changed between two models or two sets of traces, and whether it is beyond noise."""
