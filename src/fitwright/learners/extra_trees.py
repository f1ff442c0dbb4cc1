"""Extra trees: each learns from all the rows, and chooses among random thresholds.

`forest` is the same method, with its sizes held to what a blend can afford.
"""

from fitwright.learners.learner import Span
from fitwright.learners.tree_averages import Averaging

LEARNER = Averaging("extra_trees", has_random_splits=True).learner(
    about="extremely randomised trees, with every setting open (scikit-learn)",
    defaults={"column_share": 0.0},
    space={"column_share": Span(0.15, 1.0)},
)
