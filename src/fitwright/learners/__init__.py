"""Learners, one a file. A module that defines `LEARNER` is found without being listed."""
