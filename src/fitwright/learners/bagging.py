"""Bagged trees: each learns from a bootstrap sample of the rows, and may split on any column."""

from fitwright.learners.learner import Span
from fitwright.learners.tree_averages import Averaging

LEARNER = Averaging("bagging").learner(
    about="the mean of trees grown on bootstrap samples (scikit-learn)",
    defaults={"row_share": 1.0, "column_share": 1.0},
    space={"row_share": Span(0.3, 1.0, log=False)},
)
