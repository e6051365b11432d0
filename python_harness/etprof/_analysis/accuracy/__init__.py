"""How well two sets of outputs agree, and whether that is well enough.

NumPy is this package's only dependency, because it also runs in the user's PyTorch environment.
"""
