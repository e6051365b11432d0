"""One module for each command. It reads the flags, calls the command and prints the result."""
