"""Steering profiling in shipped apps through Firebase Remote Config."""
