"""AdaBoost on scikit-learn's trees: SAMME for classes, and AdaBoost.R2 for numbers.

scikit-learn's own loop can be neither paused nor resumed, and takes no gaps. For numbers the trees are joined by
their weighted mean, not their weighted median, so that the model stays a sum of trees.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from fitwright.features.group_means import GroupMeans
from fitwright.learners.centred import row_weights
from fitwright.learners.learner import Cost, Learner, Lesson, Settings, Shape, Span, Stage
from fitwright.learners.sklearn_trees import IMPORT_SECONDS, Grower, as_form, leaf_numbers, tree_seconds
from fitwright.learners.stated import MOST_TREES, Stated, stage_lengths
from fitwright.model.forms.trees import Trees

FIRST_TREES, LAST_TREES = 8, 2000
MOST_CELLS = 1_500_000  # of one fold's splits and leaves, to bound the size of a model
LEAST_WEIGHT = 1e-16  # of a row, as a share of the whole


@dataclass(frozen=True)
class Plan:
    trees: int
    depth: int
    leaf_rows: int
    rate: float
    column_share: float

    @classmethod
    def of(cls, settings: Settings, shape: Shape) -> Plan:
        stated = Stated("adaboost", settings)
        # A vote between two classes needs few leaves. Many classes, or a number, need many.
        spare = 6 - 2.5 * math.log2(shape.classes / 2) if shape.classes else 2
        return cls(
            stated.whole("trees", most=MOST_TREES),
            stated.whole("depth", most=1000) or max(round(math.log2(shape.rows + 1) - spare), 2),
            stated.whole("leaf_rows", least=1),
            stated.share("rate"),
            stated.share("column_share"),
        )


def rounds(lesson: Lesson, plan: Plan) -> Iterator[tuple[Trees, float]]:
    """Each tree and its say, until one is perfect or no better than chance."""
    values, target = lesson.matrix.values, lesson.target
    grower, random = Grower(values, target), np.random.default_rng(lesson.seed)
    weights = row_weights(target)
    floor = LEAST_WEIGHT * (weights > 0)
    rivals = max(len(np.unique(target.values[weights > 0])) - 1, 1) if target.classes else 1
    options = {"max_depth": plan.depth, "min_samples_leaf": plan.leaf_rows, "max_features": plan.column_share}
    is_first = True
    while True:
        lesson.check()
        weights = np.maximum(weights / weights.sum(), floor)
        drawn = weights if target.classes else random.multinomial(len(target), weights / weights.sum())
        tree = as_form(grower.grow(drawn, random, **options))
        if target.classes > 2:
            tree = grower.votes(tree, weights, random)
            misses = tree.leaf_outputs[leaf_numbers(tree, values)] != target.values
        elif target.classes:
            tree = replace(tree, leaves=np.where(tree.leaves > 0.5, 1, -1).astype(np.float32))
            misses = (tree.apply(values)[:, 0] > 0) != target.values
        else:
            misses = np.abs(tree.apply(values)[:, 0] - target.values) * (weights > 0)
            misses = misses / (misses.max() or 1)
        error = float(weights @ misses)
        if error == 0 or error >= rivals / (rivals + 1):
            if is_first or error == 0:
                yield tree, 1.0
            return
        say = plan.rate * math.log(rivals * (1 - error) / error)
        yield replace(tree, leaves=tree.leaves * np.float32(say)), say
        weights, is_first = weights * np.exp(say * misses), False


def fit(lesson: Lesson, settings: Settings) -> Iterator[Stage]:
    plan, classes = Plan.of(settings, lesson.shape), lesson.target.classes
    boosting = rounds(lesson, plan)
    trees: list[Trees] = []
    total = 0.0
    for length in stage_lengths(plan.trees, FIRST_TREES, LAST_TREES, 1.7):
        lesson.check()
        added = list(islice(boosting, length))
        if not added:
            return
        trees = [Trees.joined(trees + [tree for tree, _ in added])]
        total += sum(say for _, say in added)
        scale = 1 / total
        if classes:  # votes pile up without end, so they are brought to about the size of logits
            votes = trees[0].apply(lesson.matrix.values[:500])
            leads = np.ptp(votes, axis=1) if classes > 2 else np.abs(votes)
            scale = (1 + math.log(classes)) / (float(leads.mean()) + 1e-9)
        form = Trees.joined(trees, scale)
        yield Stage(form, form.apply(lesson.valid))
        if 1.5 * form.cells > MOST_CELLS:
            return


def cost(settings: Settings, shape: Shape) -> Cost:
    plan = Plan.of(settings, shape)
    each = tree_seconds(shape, 1.0 if shape.classes else 0.6, plan.column_share * shape.columns, plan.depth)
    memory = 12.0 * MOST_CELLS + shape.rows * (8.0 * shape.columns + 24 * min(shape.outputs, 100))
    return Cost((plan.trees or FIRST_TREES) * each, memory, IMPORT_SECONDS)


def most_rows(settings: Settings, shape: Shape) -> int:
    if Plan.of(settings, shape).trees:
        return shape.rows
    return max(int(shape.rows * shape.seconds / (4 * cost(settings, shape).seconds)), 4000)


LEARNER = Learner(
    name="adaboost",
    about="trees that each attend to the mistakes of those before (AdaBoost)",
    fit=fit,
    steps=lambda settings, shape: (GroupMeans(least_levels=3),),
    cost=cost,
    most_rows=most_rows,
    defaults={"trees": 0, "depth": 0, "leaf_rows": 2, "rate": 0.5, "column_share": 0.5},
    space={"depth": Span(1, 16), "rate": Span(0.05, 1.0), "column_share": Span(0.2, 1.0)},
)
