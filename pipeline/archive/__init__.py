"""The DuckDB file, and all SQL."""
