"""Builds the native code with CMake and the Java code with Gradle."""
