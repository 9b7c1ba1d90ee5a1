"""Scores, intervals and projections: arrays in, numbers out. Nothing here imports torch."""
