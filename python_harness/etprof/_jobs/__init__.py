"""One process that measures models on a device: what it is asked, and what it answers."""
