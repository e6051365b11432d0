"""What a trace cannot say alone: each row's layer and source line, and what to change."""
