"""One decision tree, grown a leaf at a time where the gain is greatest."""

import math
from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from fitwright.features.basis import Basis
from fitwright.learners.learner import Answers, Cost, Learner, Lesson, Settings, Shape, Skill, Span, Stage, growing
from fitwright.learners.sklearn_trees import IMPORT_SECONDS, Grower, as_form, tree_seconds
from fitwright.learners.stated import Stated

MOST_CELLS = 1_000_000  # of one fold's splits and leaves, to bound the size of a model


def sizes(settings: Settings) -> tuple[int, int, int]:
    stated = Stated("tree", settings)
    return stated.whole("leaves"), stated.whole("depth", most=1000), stated.whole("leaf_rows", least=1)


def fit(lesson: Lesson, settings: Settings) -> Iterator[Stage]:
    leaves, depth, leaf_rows = sizes(settings)
    grower, weights = Grower(lesson.matrix.values, lesson.target), lesson.target.weights
    is_stated = bool(leaves or depth)
    most = leaves or (len(lesson.target) if depth else MOST_CELLS // (4 + lesson.target.outputs))
    lesson.check()
    whole = grower.grow(
        weights,
        np.random.default_rng(lesson.seed),
        max_leaf_nodes=max(min(most, len(lesson.target)), 2),
        max_depth=depth or None,
        min_samples_leaf=leaf_rows,
    )
    grown = min(most, int(whole.n_leaves))
    # Among very many classes, the first few splits gain so little that the search would take it for a stall.
    first = max(2, lesson.target.classes // 16)
    for count in [grown] if is_stated else accumulate(growing(first, grown)):
        lesson.check()
        form = grower.means(as_form(whole, count), weights)
        yield Stage(form, form.apply(lesson.valid))


def cost(settings: Settings, shape: Shape) -> Cost:
    leaves, depth, _ = sizes(settings)
    levels = min(depth or math.inf, 1.5 * math.log2(leaves + 1) if leaves else math.inf)
    memory = 12.0 * MOST_CELLS + shape.rows * (16.0 * shape.columns + 16 * min(shape.outputs, 100))
    return Cost(tree_seconds(shape, 1.0, 2 * shape.columns, levels), memory, IMPORT_SECONDS)


LEARNER = Learner(
    name="tree",
    about="one decision tree (scikit-learn)",
    fit=fit,
    # A split on a 0/1 column reads as "is" or "is not", where one on the code of a level would mean nothing.
    steps=lambda settings, shape: (Basis(),),
    cost=cost,
    most_rows=lambda settings, shape: max(int(shape.rows * shape.seconds / (2 * cost(settings, shape).seconds)), 5000),
    defaults={"leaves": 0, "depth": 0, "leaf_rows": 5},
    space={"leaf_rows": Span(2, 60)},
    answers=Answers.MEANS,
    skills=Skill.NUMBERS | Skill.CLASSES | Skill.SEVERAL | Skill.READABLE,
)
