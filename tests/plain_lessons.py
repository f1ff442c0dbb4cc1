"""Lessons on a few hundred made-up rows, with no steps between the rows and the learner."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from fitwright.features.step import Matrix
from fitwright.learners.learner import Lesson, Shape, discover
from fitwright.problem.target import Target

random = np.random.default_rng(0)
VALUES, NEW = random.normal(size=(2, 300, 4)).astype(np.float32)
SIGNAL = (VALUES[:, 0] * VALUES[:, 1] + VALUES[:, 2] + 0.5 * random.normal(size=300)) / 1.5
WEIGHTS = random.uniform(0.2, 1.8, 300).astype(np.float32)
GAPPY = np.where((random.random(VALUES.shape) < 0.2) & [True, True, False, False], np.nan, VALUES)


def target_of(classes, **extras):
    ranks = np.argsort(np.argsort(SIGNAL))
    return Target(ranks * classes // len(SIGNAL) if classes else SIGNAL, classes, **extras)


def lesson_of(target, values=VALUES, valid=NEW, **shaping):
    shape = Shape(len(target), values.shape[1], target.outputs, 5.0, target.classes)
    return Lesson(Matrix(values, (0,) * values.shape[1]), (), target, valid, replace(shape, **shaping), 0)


def learner_named(name):
    learner = discover()[name]
    if learner.extra:
        pytest.importorskip(learner.extra)
    return learner


def stages_of(name, lesson, most=None, **settings):
    learner = learner_named(name)
    return list(islice(learner.fit(lesson, {**learner.defaults, **settings}), most))


def hard_rows(form):
    """Rows with gaps, with nothing but gaps, far outside training, and on and beside each threshold."""
    parts = [GAPPY, np.full((1, 4), np.nan, np.float32), 1e6 * NEW[:20]]
    for direction in (None, -np.inf, np.inf):
        rows = GAPPY[np.arange(len(form.features)) % len(GAPPY)]
        cells = form.thresholds if direction is None else np.nextafter(form.thresholds, np.float32(direction))
        rows[np.arange(len(rows)), form.features // 2] = np.clip(cells, -1e15, 1e15)
        parts.append(rows)
    return np.concatenate(parts)
