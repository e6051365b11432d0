"""`etprof export` and `etprof fleet`, which write and read one set of Parquet tables."""
