"""Switching to dsh-memory and away from it: import, export and backfill."""
