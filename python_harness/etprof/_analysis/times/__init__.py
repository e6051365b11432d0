"""From the columns of a trace to where the time went."""
