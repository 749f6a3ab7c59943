"""CSV, TSV, JSON and Parquet."""
