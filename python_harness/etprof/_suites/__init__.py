"""Running models on devices, and judging their outputs and times."""
