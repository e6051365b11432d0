"""The places where a model can run: this computer, and phones."""
