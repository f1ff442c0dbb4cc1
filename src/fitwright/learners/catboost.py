"""CatBoost, from the optional extra of that name.

It is given each value's bin and not the value. Short of writing a file, it tells its splits only as text with few
digits, and those are enough for a bin.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fitwright.features.group_means import GroupMeans
from fitwright.learners.boosted_rounds import MOST_CELLS, SPACE, Plan, directions_of, quantile_of
from fitwright.learners.learner import Cost, Learner, Lesson, Settings, Shape, Skill, Stage
from fitwright.model.forms.trees import Trees

IMPORT_SECONDS = 1.5
HISTOGRAM_BYTES = 32  # for each leaf, output, column and bin
MOST_HISTOGRAM_BYTES = 1e8
MOST_NEWTON_CLASSES = 40  # its Newton step takes the square of this for each row


def bin_count(shape: Shape) -> int:
    fitting = MOST_HISTOGRAM_BYTES / (64 * HISTOGRAM_BYTES * shape.outputs * shape.columns)
    return int(np.clip(min(fitting, shape.rows / 8), 16, 128))


def leaf_bytes(shape: Shape) -> float:
    return float(HISTOGRAM_BYTES * shape.outputs * shape.columns * bin_count(shape))


def round_seconds(shape: Shape, depth: int) -> float:
    histograms = 0.6 * shape.rows * depth * shape.columns * shape.outputs + 0.1 * 2**depth * leaf_bytes(shape)
    return 3e-4 + 1e-9 * (histograms + 100 * shape.rows * shape.outputs)


def plan_of(settings: Settings, shape: Shape) -> Plan:
    usual_depth = int(np.clip(math.log2(MOST_HISTOGRAM_BYTES / leaf_bytes(shape)), 2, 6))
    return Plan.of("catboost", settings, shape, usual_depth, round_seconds)


def edges_of(values: np.ndarray, count: int) -> list[np.ndarray]:
    """For each column, the thresholds between its bins. The first has only the gaps below it."""
    edges = []
    for column in values[:20_000].T:
        ordered = np.sort(column[~np.isnan(column)])
        distinct = np.unique(ordered)
        lows = distinct if len(distinct) <= count else np.unique(ordered[np.arange(1, count) * len(ordered) // count])
        above = np.searchsorted(distinct, lows, side="right")
        lows, highs = lows[above < len(distinct)], distinct[above[above < len(distinct)]]
        middles = lows + (highs - lows) / 2
        edges.append(np.append(np.float32(-3e38), np.where(middles < highs, middles, lows)))
    return edges


def binned(values: np.ndarray, edges: list[np.ndarray]) -> np.ndarray:
    bins = np.column_stack([np.searchsorted(cuts, column) for cuts, column in zip(edges, values.T, strict=True)])
    return np.where(np.isnan(values), 0, bins).astype(np.float32)


def parameters(lesson: Lesson, plan: Plan) -> dict[str, Any]:
    target, quantile, directions = lesson.target, quantile_of(lesson.target), directions_of(lesson)
    loss = "MultiClass" if target.classes > 2 else "Logloss" if target.classes else "RMSE"
    chosen: dict[str, Any] = {
        "loss_function": f"Quantile:alpha={quantile}" if quantile else loss,
        "depth": plan.depth,
        "learning_rate": plan.rate,
        "l2_leaf_reg": plan.penalty,
        "rsm": plan.column_share,
        "bootstrap_type": "No",
        "boosting_type": "Plain",
        "boost_from_average": False,
        "leaf_estimation_iterations": 1,
        "border_count": 254,  # more than there are bins, so that it keeps them all
        "metric_period": 1_000_000,
        "thread_count": 1,
        "logging_level": "Silent",
        "allow_writing_files": False,
    }
    if plan.row_share < 1 and len(target) >= 100:  # it refuses to sample from a handful of rows
        chosen |= {"bootstrap_type": "Bernoulli", "subsample": plan.row_share}
    if directions:
        chosen |= {"monotone_constraints": list(directions), "model_shrink_rate": 0}
    if target.classes > MOST_NEWTON_CLASSES or (directions and quantile):
        chosen["leaf_estimation_method"] = "Gradient"
    return chosen


def as_form(model: Any, edges: list[np.ndarray]) -> Trees:
    """The sum of a model's trees. Each asks one question at each level, and its first is the last that it lists."""
    counts = model.get_tree_leaf_counts().astype(np.int64)
    leaves = np.split(model.get_leaf_values().reshape(counts.sum(), -1), np.cumsum(counts)[:-1])
    parts = []
    for number, values in enumerate(leaves):
        described = [text.split(", bin=") for text in reversed(model._get_tree_splits(number, None))]
        columns = np.array([int(column) for column, _ in described], np.int32)
        thresholds = np.array([edges[int(column)][int(float(border))] for column, border in described], np.float32)
        splits, widths = len(values) - 1, 2 ** np.arange(len(described))
        children = np.arange(1, 2 * splits + 1, dtype=np.int32).reshape(splits, 2)
        part = Trees(
            values.shape[1],
            np.array([0 if splits else -1], np.int32),
            np.zeros(1, np.int32),
            2 * columns.repeat(widths),
            thresholds.repeat(widths),
            np.where(children < splits, children, ~(children - splits)),
            values.astype(np.float32),
        )
        parts.append(part)
    return Trees.joined(parts)


@dataclass(frozen=True)
class _Watch:
    lesson: Lesson

    def after_iteration(self, info: Any) -> bool:
        return not self.lesson.stop.is_set()


def fit(lesson: Lesson, settings: Settings) -> Iterator[Stage]:
    import catboost

    plan, target, prior = plan_of(settings, lesson.shape), lesson.target, lesson.target.prior()
    start, values = Trees.constant(prior, target.outputs), lesson.matrix.values
    edges = edges_of(values, bin_count(lesson.shape))
    bins = binned(values, edges)
    present, labels = np.unique(target.values, return_inverse=True)
    if len(present) == 1 or (bins == bins[0]).all():  # it refuses a table with nothing to learn from
        yield Stage(start, start.apply(lesson.valid))
        return
    learned = present if target.classes > 2 else np.zeros(1, int)
    rows = catboost.Pool(bins, labels if target.classes else target.values, weight=target.weights, thread_count=1)
    chosen, random = parameters(lesson, plan), np.random.default_rng(lesson.seed)
    scores = start.apply(values)

    def more(rounds: int) -> Trees:
        nonlocal scores
        rows.set_baseline(scores[:, learned])
        model = catboost.CatBoost({**chosen, "iterations": rounds, "random_seed": int(random.integers(1 << 31))})
        model.fit(rows, callbacks=[_Watch(lesson)])
        lesson.check()
        added = as_form(model, edges)
        leaves = np.zeros((len(added.leaves), target.outputs), np.float32)
        leaves[:, learned] = added.leaves
        added = replace(added, outputs=target.outputs, leaves=leaves)
        scores += added.apply(values)
        return added

    yield from plan.stages(lesson, start, more)


def cost(settings: Settings, shape: Shape) -> Cost:
    plan = plan_of(settings, shape)
    rows = shape.rows * (28.0 * shape.columns + 50 * shape.outputs)
    memory = 12.0 * MOST_CELLS + 2**plan.depth * leaf_bytes(shape) + rows
    seconds = 0.01 + 1.5e-7 * shape.rows * shape.columns + plan.first_rounds * plan.round_seconds
    return Cost(seconds, memory, IMPORT_SECONDS)


LEARNER = Learner(
    name="catboost",
    about="gradient-boosted oblivious trees (CatBoost)",
    fit=fit,
    steps=lambda settings, shape: (GroupMeans(least_levels=3),),
    cost=cost,
    defaults={"trees": 0, "depth": 0, "rate": 0.0, "penalty": 3.0, "column_share": 1.0, "row_share": 0.8},
    space=SPACE,
    skills=Skill.NUMBERS | Skill.CLASSES | Skill.MONOTONE,
    extra="catboost",
)
