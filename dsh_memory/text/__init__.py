"""Pure functions on strings, and the tables for each language."""
