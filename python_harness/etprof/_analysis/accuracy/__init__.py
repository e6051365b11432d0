"""How well two sets of outputs agree, and whether that is well enough."""
