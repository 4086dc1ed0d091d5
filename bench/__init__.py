"""Checks and times Hibana: TPC-H beside DuckDB, and the join strategies beside Spark."""
