"""A linear model with no penalty."""

from collections.abc import Iterator

from fitwright.features.basis import Basis
from fitwright.learners import linear_program, normal_equations
from fitwright.learners.learner import Answers, Learner, Lesson, Settings, Skill, Stage
from fitwright.learners.plain_basis import likely_width
from fitwright.learners.staging import staged


def fit(lesson: Lesson, settings: Settings) -> Iterator[Stage]:
    if lesson.target.kinks:
        return staged(lesson, linear_program.solved(lesson, [linear_program.TINY], 0.5))
    return normal_equations.solutions(lesson, [0.0])


LEARNER = Learner(
    name="least_squares",
    about="ordinary least squares, or the exact linear fit to a piecewise-linear loss",
    fit=fit,
    # Without a penalty the user's scales would change nothing but the rounding.
    steps=lambda settings, shape: (Basis(),),
    cost=lambda settings, shape: normal_equations.cost(shape, likely_width(shape)),
    most_rows=lambda settings, shape: normal_equations.most_rows(shape, likely_width(shape)),
    answers=Answers.MEANS,
    skills=Skill.NUMBERS | Skill.CLASSES | Skill.LEAVE_ONE_OUT | Skill.READABLE,
)
