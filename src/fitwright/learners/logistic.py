"""Logistic regression: binary, or multinomial for more classes."""

from collections.abc import Iterator
from dataclasses import replace

from fitwright.learners import elastic_net
from fitwright.learners.centred import row_weights
from fitwright.learners.descent import descended
from fitwright.learners.learner import Lesson, Settings, Skill, Span, Stage
from fitwright.learners.penalty_paths import logistic_penalties
from fitwright.learners.staging import staged
from fitwright.learners.stated import Stated


def fit(lesson: Lesson, settings: Settings) -> Iterator[Stage]:
    stated = Stated("logistic", settings)
    c, l1_ratio = stated.number("c"), stated.number("l1_ratio", most=1)
    if not c and not l1_ratio:
        return staged(lesson, descended(lesson, logistic_penalties(lesson), 0))
    alpha = c and 1 / (c * float(row_weights(lesson.target).sum()))
    return elastic_net.stages(lesson, alpha, l1_ratio)


LEARNER = replace(
    elastic_net.LEARNER,
    name="logistic",
    about="logistic regression",
    fit=fit,
    defaults={"c": 0.0, "l1_ratio": 0.0},
    space={"c": Span(3e-3, 100.0), "l1_ratio": (0.0, 0.5, 1.0)},
    skills=Skill.CLASSES | Skill.READABLE,
)
