"""`export`: from traces to Parquet."""
