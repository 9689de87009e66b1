"""As much English and Chinese grammar as it takes to compare a note with what was said."""
