"""The columns in which nearest neighbours, vector quantisation and support vector machines measure distance."""

from fitwright.features.basis import Basis
from fitwright.features.group_means import GroupMeans
from fitwright.features.step import Step
from fitwright.learners.learner import Shape
from fitwright.learners.stated import Stated

MOST_COLUMNS = 500
RELEVANCES = (0.0, 0.5, 1.0, 2.0)


def metric_steps(stated: Stated, shape: Shape) -> tuple[Step, ...]:
    relevance = stated.number("relevance", most=4)
    if shape.scaled:
        return (Basis(kept_scales=shape.scaled),)
    return GroupMeans(least_levels=12), Basis(tame=True, most_levels=16, relevance=relevance, most_columns=MOST_COLUMNS)


def metric_columns(shape: Shape) -> int:
    """A guess at how many columns the steps give, since each category becomes several."""
    return shape.columns if shape.scaled and shape.columns > MOST_COLUMNS else min(2 * shape.columns, MOST_COLUMNS)
