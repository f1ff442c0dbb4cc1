"""A linear model on ramps: one free-form curve for each column."""

from collections.abc import Iterator

from fitwright.features.basis import Basis
from fitwright.features.group_means import GroupMeans
from fitwright.features.step import Step
from fitwright.learners.learner import Cost, Learner, Lesson, Settings, Shape, Skill, Span, Stage, always
from fitwright.learners.ridge_path import ridge_path


def steps(settings: Settings, shape: Shape) -> tuple[Step, ...]:
    ramps = min(settings["ramps"], 1500 // shape.columns)
    basis = Basis(True, ramps if ramps > 1 else 0, settings["ramp_scale"], 64, settings["relevance"])
    return GroupMeans(least_levels=64), basis


def fit(lesson: Lesson, settings: Settings) -> Iterator[Stage]:
    strongest = 200.0 * max(1.0, lesson.shape.columns / 20) ** 0.75
    return ridge_path(lesson, [strongest / 3.5**stage for stage in range(8)])


def most_rows(settings: Settings, shape: Shape) -> int:
    return max(int(min(1e5 * shape.seconds, 3e6) / (5 + shape.columns) / (1 + shape.outputs / 3)), 2000)


LEARNER = Learner(
    name="additive",
    about="one learned curve for each column, added up",
    fit=fit,
    steps=steps,
    cost=lambda settings, shape: Cost(
        3e-7 * shape.rows * (shape.columns + shape.outputs), 120.0 * shape.rows * shape.columns
    ),
    most_rows=most_rows,
    defaults={"ramps": 6, "ramp_scale": 0.35, "relevance": 0.0},
    space={"ramps": (0, 4, 6, 12), "ramp_scale": Span(0.1, 1.0), "relevance": (0.0, 0.5, 1.0, 2.0)},
    share=0.25,
    skills=Skill.NUMBERS | Skill.CLASSES | Skill.SEVERAL | Skill.MONOTONE | Skill.READABLE,
    is_automatic=always,
)
