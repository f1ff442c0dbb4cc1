"""What bagging, the random forest and extra trees share. They differ only in where the randomness comes from."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fitwright.errors import InputError
from fitwright.features.group_means import GroupMeans
from fitwright.learners.centred import row_weights
from fitwright.learners.learner import Answers, Cost, Learner, Lesson, Settings, Shape, Skill, Span, Stage
from fitwright.learners.sklearn_trees import IMPORT_SECONDS, Grower, as_form, averages, tree_seconds
from fitwright.learners.stated import MOST_TREES, Stated, stage_lengths
from fitwright.model.forms.trees import Trees

FIRST_TREES, ENOUGH_TREES, LAST_TREES = 8, 64, 512
MOST_CELLS = 1_500_000  # of one fold's splits and leaves, to bound the size of a model
MOST_STATED_CELLS = 50_000_000
VOTE_CELLS = 6  # of a split and a leaf that names one class


@dataclass(frozen=True)
class Plan:
    trees: int
    depth: float
    leaf_rows: int
    columns: float  # the share of them that a split chooses from
    draws: float  # for each row, with replacement; 0 takes every row once
    votes: bool  # a leaf names one class, because a share for each would make the model too large
    cells: float  # about as many as a tree holds


@dataclass(frozen=True)
class Averaging:
    name: str
    has_random_splits: bool = False

    def learner(self, about: str, defaults: Settings, space: Mapping[str, Span | tuple[Any, ...]]) -> Learner:
        return Learner(
            name=self.name,
            about=about,
            fit=self.fit,
            steps=lambda settings, shape: (GroupMeans(least_levels=3),),
            cost=self.cost,
            most_rows=self.most_rows,
            defaults={"trees": 0, "depth": 0, "leaf_rows": 0, **defaults},
            space={"leaf_rows": Span(2, 20), **space},
            answers=Answers.MEANS,
            skills=Skill.NUMBERS | Skill.CLASSES | Skill.SEVERAL,
        )

    def plan(self, settings: Settings, shape: Shape) -> Plan:
        stated = Stated(self.name, settings)
        trees, depth = stated.whole("trees", most=MOST_TREES), stated.whole("depth", most=1000) or math.inf
        draws = 0.0 if self.has_random_splits else stated.share("row_share")
        usual_columns = shape.columns**-0.5 if shape.classes else max(1 / 3, min(3 / shape.columns, 0.7))
        columns = stated.number("column_share", most=1) or min(usual_columns * (1 + self.has_random_splits), 1.0)
        # A leaf holds half as many rows again as it must.
        most_leaves = shape.rows * _seen(draws) / 1.5
        share_cells = 4 + shape.outputs
        least_cells = VOTE_CELLS if shape.classes > 2 else share_cells
        # By default no leaf is a single row, whose answer it would repeat.
        leaf_rows = stated.whole("leaf_rows") or max(2, int(ENOUGH_TREES * most_leaves * least_cells / MOST_CELLS))
        leaves = min(most_leaves / leaf_rows, 2.0**depth)
        votes = shape.classes > 4 and ENOUGH_TREES * leaves * share_cells > MOST_CELLS
        cells = leaves * (VOTE_CELLS if votes else share_cells)
        if trees * cells > MOST_STATED_CELLS:
            raise InputError(
                f"{trees} trees of {self.name} would take about {4 * trees * cells / 1e6:.0f} MB for each fold. "
                f"Ask for fewer, or raise {self.name}.leaf_rows."
            )
        return Plan(trees, depth, leaf_rows, columns, draws, votes, cells)

    def fit(self, lesson: Lesson, settings: Settings) -> Iterator[Stage]:
        plan, grower = self.plan(settings, lesson.shape), Grower(lesson.matrix.values, lesson.target)

        def grow(random: np.random.Generator) -> Trees:
            weights = _drawn(lesson, plan.draws, random) if plan.draws else lesson.target.weights
            fitted = grower.grow(
                weights,
                random,
                splitter="random" if self.has_random_splits else "best",
                max_depth=None if plan.depth == math.inf else plan.depth,
                min_samples_leaf=plan.leaf_rows,
                max_features=plan.columns,
            )
            tree = as_form(fitted)
            return grower.votes(tree, weights, random) if plan.votes else grower.means(tree, weights)

        for form in averages(lesson, stage_lengths(plan.trees, FIRST_TREES, LAST_TREES, 2), grow):
            yield Stage(form, form.apply(lesson.valid))
            if 1.5 * form.cells > MOST_CELLS:
                return

    def cost(self, settings: Settings, shape: Shape) -> Cost:
        plan = self.plan(settings, shape)
        each = tree_seconds(shape, _seen(plan.draws), plan.columns * shape.columns, plan.depth, self.has_random_splits)
        held = 12 * max(plan.trees * plan.cells, MOST_CELLS)
        rows = shape.rows * (8.0 * shape.columns + 24 * min(shape.outputs, 100))
        return Cost((plan.trees or FIRST_TREES) * each, held + rows, IMPORT_SECONDS)

    def most_rows(self, settings: Settings, shape: Shape) -> int:
        """As many as leave time for the first stage three times over. A stated size is not made to fit."""
        if self.plan(settings, shape).trees:
            return shape.rows
        return max(int(shape.rows * shape.seconds / (3 * self.cost(settings, shape).seconds)), 5000)


def _seen(draws: float) -> float:
    """The share of the rows that a tree learns from."""
    return 1 - math.exp(-draws) if draws else 1.0


def _drawn(lesson: Lesson, draws: float, random: np.random.Generator) -> np.ndarray:
    """Each row's weight, times how often a bootstrap sample holds it."""
    weights = row_weights(lesson.target)
    rows = np.flatnonzero(weights)
    return weights * np.bincount(random.choice(rows, math.ceil(draws * len(rows))), minlength=len(weights))
