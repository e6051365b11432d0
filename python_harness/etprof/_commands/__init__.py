"""A folder for each command, with its logic and its page. None imports another."""
