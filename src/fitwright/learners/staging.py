"""Stages for learners that work out one whole form after another."""

from collections.abc import Iterable, Iterator

from fitwright.features.step import Transform
from fitwright.learners.learner import Lesson, Stage


def staged(lesson: Lesson, forms: Iterable[Transform]) -> Iterator[Stage]:
    lesson.check()
    for form in forms:
        yield Stage(form, form.apply(lesson.valid))
        lesson.check()
