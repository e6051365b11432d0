"""The layer and source line of each row, which a trace cannot tell without its model."""
