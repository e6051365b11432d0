"""Changes to an exported program that make it faster or smaller."""
