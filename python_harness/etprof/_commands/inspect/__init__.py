"""What a model file holds and will need, without running it."""
