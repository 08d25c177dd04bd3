"""The cases and the systems of compare_tables.py."""
