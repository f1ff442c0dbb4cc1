"""A random forest: bagged trees, each of whose splits chooses among a few random columns."""

from fitwright.learners.learner import Span
from fitwright.learners.tree_averages import Averaging

LEARNER = Averaging("random_forest").learner(
    about="a random forest (scikit-learn)",
    defaults={"row_share": 1.0, "column_share": 0.0},
    space={"row_share": (0.6, 1.0), "column_share": Span(0.1, 0.8)},
)
