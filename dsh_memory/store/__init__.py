"""Memory files: the only package that reads or writes them."""
