"""Deciding what is kept: distillation, evidence, review, forgetting and the slow cycle."""
