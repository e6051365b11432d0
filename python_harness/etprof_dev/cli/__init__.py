"""The flags of `test` and `bench`."""
