"""Extremely randomised trees."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fitwright.features.group_means import GroupMeans
from fitwright.learners.learner import (
    Answers,
    Cost,
    Learner,
    Lesson,
    Settings,
    Shape,
    Skill,
    Span,
    Stage,
    always,
    growing,
)
from fitwright.model.forms.trees import Trees, rounded_down

MOST_CELLS = 600_000  # of one fold's splits and leaves, to bound the size of a model
IMPORT_SECONDS = 2.5


def as_form(tree: Any) -> Trees:
    """A fitted scikit-learn regression tree, whose nodes are splits and leaves in one numbering."""
    is_leaf = tree.children_left < 0
    numbers = np.where(is_leaf, -np.cumsum(is_leaf), np.cumsum(~is_leaf) - 1).astype(np.int32)
    children = np.column_stack([tree.children_left, tree.children_right])[~is_leaf]
    return Trees(
        tree.n_outputs,
        numbers[:1],
        np.zeros(1, np.int32),
        (2 * tree.feature + (tree.missing_go_to_left == 0))[~is_leaf].astype(np.int32),
        rounded_down(tree.threshold[~is_leaf]),
        numbers[children],
        tree.value[is_leaf, :, 0].astype(np.float32),
    )


def fit(lesson: Lesson, settings: Settings) -> Iterator[Stage]:
    from sklearn.tree import ExtraTreeRegressor

    values, answers = lesson.matrix.values, lesson.target.columns()
    leaf_cells = 4 + answers.shape[1]
    # No leaf is a single row, whose answer it would repeat.
    leaf_rows = max(settings["leaf_rows"], 2, len(values) * leaf_cells * 12 // MOST_CELLS)
    random = np.random.default_rng(lesson.seed)
    trees: list[Trees] = []
    for length in growing(12, 96, factor=2):
        for _ in range(length):
            lesson.check()
            tree = ExtraTreeRegressor(
                min_samples_leaf=leaf_rows,
                max_features=min(settings["column_share"], 3 / np.sqrt(values.shape[1])),
                random_state=int(random.integers(1 << 31)),
            )
            trees.append(as_form(tree.fit(values, answers).tree_))
        form = Trees.joined(trees, 1 / len(trees))
        yield Stage(form, form.apply(lesson.valid))
        if 2 * len(form.leaves) * leaf_cells > MOST_CELLS:
            return


def cost(settings: Settings, shape: Shape) -> Cost:
    seconds = 12 * 1.5e-7 * shape.rows * min(shape.columns, 3 * shape.columns**0.5) * (1 + shape.outputs / 4)
    return Cost(seconds, 1e7 + shape.rows * (8.0 * shape.columns + 16 * shape.outputs), IMPORT_SECONDS)


LEARNER = Learner(
    name="forest",
    about="extremely randomised trees (scikit-learn)",
    fit=fit,
    steps=lambda settings, shape: (GroupMeans(least_levels=3),),
    cost=cost,
    defaults={"leaf_rows": 3, "column_share": 0.7},
    space={"leaf_rows": Span(2, 12), "column_share": Span(0.3, 1.0, log=False)},
    share=0.2,
    answers=Answers.MEANS,
    skills=Skill.NUMBERS | Skill.CLASSES | Skill.SEVERAL,
    is_automatic=always,
)
