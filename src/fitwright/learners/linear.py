"""The plain linear model that every other has to beat."""

from collections.abc import Iterator

from fitwright.features.basis import Basis
from fitwright.learners.learner import Cost, Learner, Lesson, Settings, Shape, Skill, Stage, always
from fitwright.learners.ridge_path import ridge_path

MOST_WORK = 1e6  # the baseline runs even when there is no time, so it learns from a sample


def steps(settings: Settings, shape: Shape) -> tuple[Basis]:
    return (Basis(),)


def fit(lesson: Lesson, settings: Settings) -> Iterator[Stage]:
    width = len(lesson.matrix.levels)
    strongest = 100.0 * max(1.0, width / 20) ** 0.75
    weakest = [] if lesson.target.classes else [1e-4]  # lets an exact law be found exactly
    return ridge_path(lesson, [strongest / 8**stage for stage in range(4)] + weakest)


LEARNER = Learner(
    name="linear",
    about="ridge or logistic regression on standardised columns",
    fit=fit,
    steps=steps,
    cost=lambda settings, shape: Cost(0.0, 30.0 * shape.rows * shape.columns),
    most_rows=lambda settings, shape: max(int(MOST_WORK / (10 + shape.columns) / (1 + shape.outputs / 3)), 2000),
    skills=Skill.NUMBERS | Skill.CLASSES | Skill.SEVERAL,
    is_automatic=always,
)
