"""`fleet --before --after`: whether a release got slower for anyone."""
