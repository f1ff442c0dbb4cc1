"""Spending a time limit on learners, and blending what they learn."""
