"""Checks Hibana's answers against DuckDB's, and then times the two side by side."""
