"""k nearest neighbours. The form does the search, since prediction needs it too."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fitwright.learners.centred import row_weights
from fitwright.learners.learner import Answers, Cost, Learner, Lesson, Settings, Shape, Skill, Stage
from fitwright.learners.metric import RELEVANCES, metric_columns, metric_steps
from fitwright.learners.stated import Stated
from fitwright.model.forms.neighbours import Neighbours
from fitwright.model.forms.tiles import batches

POWERS = {"uniform": 0.0, "distance": 1.0, "squared_distance": 2.0}
COUNTS = (3, 6, 10, 16, 25, 40, 64, 100)
MOST_CELLS = 3_000_000  # of one fold's rows, to bound the size of a model


def choices(settings: Settings) -> tuple[int, float]:
    stated = Stated("knn", settings)
    stated.number("relevance", most=4)
    return stated.whole("k", most=5000), POWERS[stated.choice("weighting", tuple(POWERS))]


def fit(lesson: Lesson, settings: Settings) -> Iterator[Stage]:
    k, power = choices(settings)
    weights = row_weights(lesson.target).astype(np.float32)
    rows = np.flatnonzero(weights)
    target, points = lesson.target.take(rows), lesson.matrix.values[rows]
    counts = sorted({min(count, len(rows)) for count in ([k] if k else COUNTS)})
    if target.classes > 2:
        widest = Neighbours.of_classes(points, weights[rows], target.values, target.classes, counts[-1], power)
    else:
        widest = Neighbours.of_answers(points, weights[rows], target.columns(), counts[-1], power)
    found = []
    for batch in batches(lesson.valid):
        lesson.check()
        found.append(widest.nearest(batch))
    nearest, spans = (np.concatenate(part) for part in zip(*found, strict=True))
    for count in counts:
        lesson.check()
        form = replace(widest, count=count)
        yield Stage(form, form.vote(nearest, spans))


def seconds_a_row(shape: Shape) -> float:
    """To compare one training row with all the held-out rows."""
    held_out = min(shape.rows / 7, max(2000, shape.rows / 19), 30_000) + 1
    return 1e-9 * held_out * (3 + 0.1 * metric_columns(shape))


def cost(settings: Settings, shape: Shape) -> Cost:
    k, _ = choices(settings)
    memory = shape.rows * (12.0 * metric_columns(shape) + 2 * (k or COUNTS[-1]) + 2 * shape.outputs)
    return Cost(shape.rows * seconds_a_row(shape), memory)


def most_rows(settings: Settings, shape: Shape) -> int:
    return max(int(min(0.5 * shape.seconds / seconds_a_row(shape), MOST_CELLS / metric_columns(shape))), 3000)


LEARNER = Learner(
    name="knn",
    about="k nearest neighbours",
    fit=fit,
    steps=lambda settings, shape: metric_steps(Stated("knn", settings), shape),
    cost=cost,
    most_rows=most_rows,
    defaults={"k": 0, "weighting": "distance", "relevance": 0.5},
    space={"weighting": tuple(POWERS), "relevance": RELEVANCES},
    answers=Answers.MEANS,
    skills=Skill.NUMBERS | Skill.CLASSES | Skill.SEVERAL,
    keeps_rows=True,
)
