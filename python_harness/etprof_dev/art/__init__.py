"""Runs the AARs' JUnit tests on ART, Android's own runtime. Its other files are in tests/art."""
