"""Gradient-boosted trees."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from fitwright.features.arithmetic import Arithmetic
from fitwright.features.group_means import GroupMeans
from fitwright.features.step import Step
from fitwright.learners.boosted_rounds import directions_of
from fitwright.learners.boosting_objectives import Objective
from fitwright.learners.learner import Cost, Learner, Lesson, Settings, Shape, Skill, Span, Stage, always, growing
from fitwright.learners.lightgbm_library import Booster
from fitwright.model.forms.trees import Trees

MOST_LEAVES = 400_000  # of one fold's trees, to bound the size of a model


def steps(settings: Settings, shape: Shape) -> tuple[Step, ...]:
    if shape.monotone:  # a made feature could carry a column's effect the wrong way
        return (GroupMeans(least_levels=3),)
    formulas = [Arithmetic(settings["formulas"])] if settings["formulas"] else []
    return *formulas, GroupMeans(least_levels=3, crosses=settings["crosses"])


def leaves_of(settings: Settings, shape: Shape) -> int:
    return settings.get("leaves") or int(np.clip(settings["size"] * np.sqrt(shape.rows) / 3, 3, 511))


def round_seconds(settings: Settings, shape: Shape) -> float:
    leaves, columns = leaves_of(settings, shape), shape.columns + settings["formulas"]
    histograms = shape.rows * np.log2(leaves) * (5 + 0.5 * columns) + 700 * leaves * columns
    return 1e-9 * shape.outputs * float(histograms + 30_000)


def parameters(settings: Settings, lesson: Lesson) -> dict[str, Any]:
    shape, classes = lesson.shape, lesson.target.classes
    # Where time is short the rate rises, so that the trees get most of the way in the rounds there are.
    affordable_rounds = 0.3 * shape.seconds / round_seconds(settings, shape)
    rate = float(np.clip(settings["rate"] * max(1.0, 300 / affordable_rounds) ** 0.7, 0.005, 0.3))
    directions = directions_of(lesson)
    return {
        **({"monotone_constraints": ",".join(map(str, directions))} if directions else {}),
        "num_class": shape.outputs,
        "learning_rate": settings["rate"] if settings.get("fixed_rate") else rate,
        "num_leaves": leaves_of(settings, shape),
        "min_data_in_leaf": max(min(settings["leaf_rows"], shape.rows // 10), 1),
        "lambda_l2": settings["penalty"] * (0.25 if classes else 1),
        "max_delta_step": 4 if classes else 0,  # a leaf of a rare class would otherwise leap
        "feature_fraction": min(settings["column_share"], max(150 / shape.columns, 0.05)),
        "bagging_fraction": settings["row_share"],
        "bagging_freq": int(settings["row_share"] < 1 and shape.rows >= 50),
        "extra_trees": settings["random_splits"],
        "force_col_wise": True,
        "seed": lesson.seed,
    }


def fit(lesson: Lesson, settings: Settings) -> Iterator[Stage]:
    chosen, outputs = parameters(settings, lesson), lesson.target.outputs
    # For ranking, trials with random splits learn each row's relevance instead, which varies the blend.
    objective = Objective.of(lesson, is_listwise=not settings["random_splits"])
    booster = Booster(objective.binned, outputs, chosen | objective.parameters)
    # LightGBM all but rules out a class that this fold lacks, which no number of rows could justify.
    limit = math.log(len(lesson.target)) + 2 if lesson.target.classes else math.inf
    parts = [] if objective.start is None else [Trees.constant(objective.start, 1)]
    held_out = np.zeros((len(lesson.valid), outputs), np.float32) + (0 if objective.start is None else objective.start)
    most_rounds = max(MOST_LEAVES // (chosen["num_leaves"] * outputs), 30)
    lengths = [settings["trees"]] if settings.get("trees") else growing(int(1.6 / chosen["learning_rate"]), most_rounds)
    for length in lengths:
        before = booster.rounds()
        for _ in range(length):
            lesson.check()
            objective.add_round(booster)
        if booster.rounds() == before:
            return
        added = booster.trees(before, chosen["num_leaves"])
        parts.append(replace(added, leaves=added.leaves.clip(-limit, limit)))
        held_out = held_out + parts[-1].apply(lesson.valid)
        parts = [Trees.joined(parts)]
        yield Stage(parts[0], held_out)


def cost(settings: Settings, shape: Shape) -> Cost:
    seconds = 6e-8 * shape.rows * shape.columns + 4 * round_seconds(settings, shape)
    return Cost(
        seconds,
        shape.rows * (8.0 * shape.columns + 30 * shape.outputs) + 4000.0 * shape.columns * leaves_of(settings, shape),
    )


LEARNER = Learner(
    name="boosting",
    about="gradient-boosted trees (LightGBM)",
    fit=fit,
    steps=steps,
    cost=cost,
    defaults={
        "rate": 0.05,
        "size": 0.7,
        "leaf_rows": 10,
        "penalty": 2.0,
        "column_share": 0.5,
        "row_share": 1.0,
        "random_splits": False,
        "formulas": 0,
        "crosses": 0,
    },
    space={
        "rate": Span(0.02, 0.1),
        "size": Span(0.15, 2.5),
        "leaf_rows": Span(2, 50),
        "penalty": Span(0.1, 30.0),
        "column_share": Span(0.2, 1.0, log=False),
        "row_share": (0.7, 1.0),
        "random_splits": (False, True),
        "formulas": (0, 12),
        "crosses": (0, 6),
    },
    skills=Skill.NUMBERS | Skill.CLASSES | Skill.MONOTONE,
    is_automatic=always,
)
