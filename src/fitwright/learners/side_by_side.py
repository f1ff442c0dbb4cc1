"""Any learner of one target as a learner of several."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fitwright.learners.learner import Cost, Learner, Lesson, Settings, Shape, Stage
from fitwright.model.forms.side_by_side import SideBySide


def _of_one(shape: Shape) -> Shape:
    return replace(shape, outputs=1, seconds=shape.seconds / shape.outputs)


def lessons_of_each(lesson: Lesson) -> list[Lesson]:
    def of_one(at: int) -> Lesson:
        matrix = replace(lesson.matrix, values=lesson.matrix.values[lesson.target.rows_with(at)])
        shared = lesson.shared.setdefault((SideBySide, at), {})
        return replace(lesson, matrix=matrix, target=lesson.target.part(at), shape=_of_one(lesson.shape), shared=shared)

    return list(map(of_one, range(lesson.target.outputs)))


def in_step(runs: list[Iterator[Stage]]) -> Iterator[Stage]:
    """A run that has no more stages stays as it is while the others go on."""
    stages = [next(run) for run in runs]
    while True:
        yield Stage(SideBySide(tuple(stage.form for stage in stages)), np.hstack([stage.held_out for stage in stages]))
        later = [next(run, None) for run in runs]
        if not any(later):
            return
        stages = [new or old for new, old in zip(later, stages, strict=True)]


def for_each_target(learner: Learner) -> Learner:
    def cost(settings: Settings, shape: Shape) -> Cost:
        one = learner.cost(settings, _of_one(shape))
        return Cost(one.seconds * shape.outputs, one.bytes * shape.outputs, one.setup_seconds)

    return replace(
        learner,
        fit=lambda lesson, settings: in_step([learner.fit(each, settings) for each in lessons_of_each(lesson)]),
        cost=cost,
        most_rows=lambda settings, shape: learner.most_rows(settings, _of_one(shape)),
    )
