"""Devices for the tests. README.md says what each is for."""
