"""The commands that need a checkout: `python harness test` and `python harness bench`."""
