"""Least squares with an L2 penalty."""

from collections.abc import Iterator

from fitwright.learners import normal_equations
from fitwright.learners.centred import row_weights
from fitwright.learners.descent import descended
from fitwright.learners.learner import Answers, Learner, Lesson, Skill, Span, Stage
from fitwright.learners.penalty_paths import ridge_penalties
from fitwright.learners.plain_basis import likely_width, plain_basis
from fitwright.learners.staging import staged
from fitwright.learners.stated import Stated


def stages(lesson: Lesson, alpha: float) -> Iterator[Stage]:
    """One model or, if `alpha` is 0, ever less penalised ones."""
    penalties = [alpha] if alpha else ridge_penalties(lesson)
    if lesson.target.kinks:
        total = float(row_weights(lesson.target).sum())
        return staged(lesson, descended(lesson, [penalty / total for penalty in penalties], 0))
    return normal_equations.solutions(lesson, penalties)


LEARNER = Learner(
    name="ridge",
    about="least squares with an L2 penalty",
    fit=lambda lesson, settings: stages(lesson, Stated("ridge", settings).number("alpha")),
    steps=plain_basis,
    cost=lambda settings, shape: normal_equations.cost(shape, likely_width(shape)),
    most_rows=lambda settings, shape: normal_equations.most_rows(shape, likely_width(shape)),
    defaults={"alpha": 0.0},
    space={"alpha": Span(1e-2, 3e3)},
    answers=Answers.MEANS,
    skills=Skill.NUMBERS | Skill.CLASSES | Skill.SEVERAL | Skill.LEAVE_ONE_OUT | Skill.READABLE,
)
