"""The blocks that results are made of, their formats, and the shared report."""
