"""What every other package may use: errors, files, YAML, units and the console."""
