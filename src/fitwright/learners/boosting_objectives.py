"""How boosted trees are made to follow each kind of loss."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fitwright.learners.learner import Lesson
from fitwright.learners.lightgbm_library import Binned, Booster
from fitwright.problem.rank_metrics import MOST_GRADE

MOST_QUERY_ROWS = 10_000  # LightGBM's own limit


@dataclass(frozen=True)
class Objective:
    lesson: Lesson
    binned: Binned
    parameters: dict[str, Any] = field(default_factory=dict)
    start: np.ndarray | None = None  # the scores to begin from, where the slopes are ours rather than LightGBM's

    @classmethod
    def of(cls, lesson: Lesson, is_listwise: bool) -> Objective:
        target = lesson.target
        if target.queries is not None and is_listwise and np.bincount(target.queries).max() <= MOST_QUERY_ROWS:
            return cls(lesson, _binned(lesson, by_query=True), {"objective": "lambdarank"})
        if target.kinks or target.queries is not None:
            return cls(lesson, _binned(lesson), {"objective": "custom"}, target.prior())
        name = "multiclass" if target.classes > 2 else "binary" if target.classes else "regression"
        return cls(lesson, _binned(lesson), {"objective": name})

    def add_round(self, booster: Booster) -> None:
        if self.start is None:
            booster.add_round()
            return
        target = self.lesson.target
        nearby = target.near(booster.scores()[:, None] + self.start, target.columns())
        bends = np.ones(len(target), np.float32) if nearby.bends is None else nearby.bends[:, 0]
        # Scaled so that a row counts about 1 against the penalty, as it does under squared error.
        unit = bends.mean()
        booster.follow(nearby.slopes[:, 0] / unit, bends / unit * (1 if target.weights is None else target.weights))


def _binned(lesson: Lesson, by_query: bool = False) -> Binned:
    if (Binned, by_query) not in lesson.shared:
        values, target, sizes = lesson.matrix.values, lesson.target, None
        answers = target.values
        if by_query and target.queries is not None:
            order = np.argsort(target.queries, kind="stable")
            sizes = np.unique(target.queries, return_counts=True)[1]
            values, target = values[order], target.take(order)
            grades, answers = np.unique(target.values, return_inverse=True)
            answers = answers if len(grades) <= MOST_GRADE else answers * 5 // len(grades)
        bins = 63 if len(target) < 4000 else 255
        lesson.shared[Binned, by_query] = Binned(values, answers, bins, target.weights, sizes)
    return lesson.shared[Binned, by_query]
