"""Finding things again: the only package that touches SQLite."""
