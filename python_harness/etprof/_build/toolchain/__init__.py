"""Finds the tools that builds need, and fetches pinned ones into the cache when none suits."""
