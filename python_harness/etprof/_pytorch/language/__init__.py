"""Tuning a language model: the parts that run in the user's PyTorch environment."""
