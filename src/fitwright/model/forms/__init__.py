"""Predictor forms: plain arrays plus one prediction routine. One form a file."""
