"""The plain linear model that every other has to beat."""

from collections.abc import Iterator

from fitwright.features.basis import Basis
from fitwright.learners import lda, linear_program
from fitwright.learners.learner import Cost, Learner, Lesson, Settings, Shape, Skill, Stage, always
from fitwright.learners.ridge_path import ridge_path
from fitwright.learners.side_by_side import in_step, lessons_of_each
from fitwright.learners.signs import signs_of

MOST_WORK = 1e6  # the baseline runs even when there is no time, so it learns from a sample
MOST_LOGISTIC_CLASSES = 100  # beyond it a sample leaves classes without rows, and discriminants are far quicker
PROGRAM_SHARE = 0.08  # of the time, for an exact solution under a piecewise-linear loss; past it, the loss is smoothed


def steps(settings: Settings, shape: Shape) -> tuple[Basis]:
    return (Basis(),)


def fit(lesson: Lesson, settings: Settings) -> Iterator[Stage]:
    width, target = len(lesson.matrix.levels), lesson.target
    if target.classes > MOST_LOGISTIC_CLASSES:
        return lda.fit(lesson, lda.LEARNER.defaults)
    each = PROGRAM_SHARE * lesson.shape.seconds / target.outputs
    if target.kinks and len(target) <= linear_program.most_rows(width, each):
        return in_step(list(map(_exactly, lessons_of_each(lesson)))) if target.is_several else _exactly(lesson)
    strongest = 100.0 * max(1.0, width / 20) ** 0.75
    weakest = [] if lesson.target.classes else [1e-4]  # lets an exact law be found exactly
    return ridge_path(lesson, [strongest / 8**stage for stage in range(4)] + weakest)


def _exactly(lesson: Lesson) -> Iterator[Stage]:
    for penalty in (0.3 / len(lesson.target) ** 0.5, 1e-6):
        lesson.check()
        form = linear_program.solve(lesson.matrix.values, lesson.target, penalty, signs_of(lesson))
        yield Stage(form, form.apply(lesson.valid))


def most_rows(settings: Settings, shape: Shape) -> int:
    if shape.classes > MOST_LOGISTIC_CLASSES:
        return max(int(MOST_WORK / (10 + shape.columns)), 4 * shape.classes)
    return max(int(MOST_WORK / (10 + shape.columns) / (1 + shape.outputs / 3)), 2000)


LEARNER = Learner(
    name="linear",
    about="ridge or logistic regression on standardised columns",
    fit=fit,
    steps=steps,
    cost=lambda settings, shape: Cost(0.0, 30.0 * shape.rows * shape.columns),
    most_rows=most_rows,
    skills=Skill.NUMBERS | Skill.CLASSES | Skill.SEVERAL | Skill.MONOTONE | Skill.LEAVE_ONE_OUT | Skill.READABLE,
    is_automatic=always,
)
