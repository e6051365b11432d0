"""Collecting the evidence for a comparison, by running models or reading traces."""
