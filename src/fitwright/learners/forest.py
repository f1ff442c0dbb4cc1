"""Extremely randomised trees."""

from collections.abc import Iterator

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
from fitwright.learners.sklearn_trees import IMPORT_SECONDS, as_form, averages
from fitwright.model.forms.trees import Trees

MOST_CELLS = 600_000  # of one fold's splits and leaves, to bound the size of a model


def fit(lesson: Lesson, settings: Settings) -> Iterator[Stage]:
    from sklearn.tree import ExtraTreeRegressor

    values, answers = lesson.matrix.values, lesson.target.columns()
    leaf_cells = 4 + answers.shape[1]
    # No leaf is a single row, whose answer it would repeat.
    leaf_rows = max(settings["leaf_rows"], 2, len(values) * leaf_cells * 12 // MOST_CELLS)

    def grow(random: np.random.Generator) -> Trees:
        tree = ExtraTreeRegressor(
            min_samples_leaf=leaf_rows,
            max_features=min(settings["column_share"], 3 / np.sqrt(values.shape[1])),
            random_state=int(random.integers(1 << 31)),
        )
        return as_form(tree.fit(values, answers, lesson.target.weights).tree_)

    for form in averages(lesson, growing(12, 96, factor=2), grow):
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
