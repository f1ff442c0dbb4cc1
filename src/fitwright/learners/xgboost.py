"""XGBoost, from the optional extra of that name."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from fitwright.features.group_means import GroupMeans
from fitwright.learners.boosted_rounds import MOST_CELLS, SPACE, Plan, directions_of, quantile_of
from fitwright.learners.learner import Cost, Learner, Lesson, Settings, Shape, Skill, Stage
from fitwright.model.forms.trees import Trees

IMPORT_SECONDS = 2.5


def round_seconds(shape: Shape, depth: int) -> float:
    nodes = min(2**depth, shape.rows / (4 * shape.outputs) + 1)
    levels = np.log2(nodes + 1)
    histograms = shape.rows * levels * (8 + 0.6 * shape.columns) + 6 * min(shape.rows, 256) * nodes * shape.columns
    return 1e-4 + 1e-9 * shape.outputs * float(histograms + 150_000)


def plan_of(settings: Settings, shape: Shape) -> Plan:
    return Plan.of("xgboost", settings, shape, 6 if shape.rows > 2000 else 4, round_seconds)


def objective(lesson: Lesson) -> dict[str, Any] | None:
    """The library's own name for the loss. None if it has to be given the slopes."""
    target, quantile = lesson.target, quantile_of(lesson.target)
    if target.classes:
        kind = {"objective": "multi:softprob", "num_class": target.classes} if target.classes > 2 else {}
        # Without a limit on its step, a leaf of a rare class would leap.
        return {"objective": "binary:logistic", "max_delta_step": 4, "min_child_weight": 0.25, **kind}
    # Its quantile loss sets the leaves afresh, heedless of any constraint.
    if quantile and not directions_of(lesson):
        return {"objective": "reg:quantileerror", "quantile_alpha": quantile, "min_child_weight": 5}
    return None if target.kinks or target.queries is not None else {"objective": "reg:squarederror"}


def parameters(lesson: Lesson, plan: Plan) -> dict[str, Any]:
    directions = directions_of(lesson)
    return {
        "tree_method": "hist",
        "max_depth": plan.depth,
        "eta": plan.rate,
        "lambda": plan.penalty,
        "colsample_bynode": plan.column_share,
        "subsample": plan.row_share,
        "min_child_weight": 2,  # so that no leaf is a single row
        "base_score": 0.5,  # unused, since each row comes with its starting scores, but estimated if not given
        "seed": lesson.seed,
        "seed_per_iteration": True,  # the generator belongs to the thread, and the next stage may run in another
        "nthread": 1,
        **({"monotone_constraints": directions} if directions else {}),
        **(objective(lesson) or {}),
    }


def as_form(booster: Any, outputs: int) -> Trees:
    """The sum of a booster's trees, without its starting scores."""
    model = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]
    parts = []
    for tree, output in zip(model["trees"], model["tree_info"], strict=True):
        # For a leaf this is its value. At a split, a value goes right if it is greater or equal.
        conditions = np.clip(tree["split_conditions"], -3e38, 3e38).astype(np.float32)
        part = Trees.of_nodes(
            np.column_stack([tree["left_children"], tree["right_children"]]),
            2 * np.array(tree["split_indices"]) + (np.array(tree["default_left"]) == 0),
            np.nextafter(conditions, np.float32(-np.inf)),
            conditions[:, None],
        )
        parts.append(replace(part, outputs=outputs, first_outputs=np.array([output], np.int32)))
    return Trees.joined(parts)


def fit(lesson: Lesson, settings: Settings) -> Iterator[Stage]:
    import xgboost

    plan, target, prior = plan_of(settings, lesson.shape), lesson.target, lesson.target.prior()
    starts = np.tile(prior, (len(target), 1))
    rows = xgboost.DMatrix(lesson.matrix.values, target.values, weight=target.weights, base_margin=starts, nthread=1)
    booster = xgboost.Booster(parameters(lesson, plan), [rows])
    columns = None if objective(lesson) else target.columns()
    done = 0

    def add_round(number: int) -> None:
        if columns is None:
            booster.update(rows, number)
            return
        nearby = target.near(booster.predict(rows, output_margin=True, training=True).reshape(-1, 1), columns)
        bends = np.ones_like(columns) if nearby.bends is None else nearby.bends
        weighted = bends if target.weights is None else bends * target.weights[:, None]
        booster.boost(rows, number, grad=nearby.slopes, hess=weighted)

    def more(rounds: int) -> Trees:
        nonlocal done
        # The setting belongs to the thread.
        with xgboost.config_context(verbosity=0):
            for number in range(done, done + rounds):
                lesson.check()
                add_round(number)
            done += rounds
            return as_form(booster[done - rounds : done], target.outputs)

    yield from plan.stages(lesson, Trees.constant(prior, 1), more)


def cost(settings: Settings, shape: Shape) -> Cost:
    plan = plan_of(settings, shape)
    histograms = 4096.0 * shape.columns * min(2**plan.depth, shape.rows)
    memory = 20.0 * MOST_CELLS + histograms + shape.rows * (20.0 * shape.columns + 36 * shape.outputs)
    return Cost(1e-7 * shape.rows * shape.columns + plan.first_rounds * plan.round_seconds, memory, IMPORT_SECONDS)


LEARNER = Learner(
    name="xgboost",
    about="gradient-boosted trees (XGBoost)",
    fit=fit,
    steps=lambda settings, shape: (GroupMeans(least_levels=3),),
    cost=cost,
    defaults={"trees": 0, "depth": 0, "rate": 0.0, "penalty": 1.0, "column_share": 0.6, "row_share": 1.0},
    space=SPACE,
    skills=Skill.NUMBERS | Skill.CLASSES | Skill.MONOTONE,
    extra="xgboost",
)
