"""The columns that the classic linear learners see."""

from fitwright.features.basis import Basis
from fitwright.learners.learner import Settings, Shape


def plain_basis(settings: Settings, shape: Shape) -> tuple[Basis]:
    return (Basis(kept_scales=shape.scaled),)


def likely_width(shape: Shape) -> int:
    """A guess at how many there are, since a `Shape` does not count levels."""
    return min(shape.columns + 2 * min(shape.columns, 50), Basis.most_columns)
