"""Many traces: turning them into Parquet, and comparing groups of them."""
