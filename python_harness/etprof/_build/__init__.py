"""Fetches tools, generates code, and builds with CMake and Gradle."""
