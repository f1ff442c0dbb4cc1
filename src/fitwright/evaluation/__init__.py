"""Scores, their intervals, and intervals for predictions."""
