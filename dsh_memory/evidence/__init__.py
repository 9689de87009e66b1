"""Whose words a quote is, which code can be sure of, and the question that a model is asked about their meaning."""
