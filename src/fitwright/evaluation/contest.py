"""Two models on the same rows. Pairing cancels the luck of the rows, so it sees smaller differences."""

from dataclasses import dataclass

import numpy as np

from fitwright.evaluation.deciding import Judge
from fitwright.evaluation.noise import Clusters
from fitwright.evaluation.scoring import evaluation, finite
from fitwright.model.record import Evaluation, Score
from fitwright.problem.cases import Answers, Cases


@dataclass(frozen=True)
class Contest:
    a: Evaluation
    b: Evaluation
    difference: Score  # B's value less A's
    p_value: float
    better: str | None  # "a" or "b", if the interval leaves out 0
    right_alone: tuple[int, int] | None  # for classes, the rows that only A got right, and only B
    is_fair: bool = True  # not so if a model may owe its score to having learned these rows
    notes: tuple[str, ...] = ()


def contest(judge: Judge, cases: Cases, first: Answers, second: Answers) -> Contest:
    criterion, clusters = judge.criterion, Clusters(cases)
    gap = clusters.estimate(criterion, second) - clusters.estimate(criterion, first)
    difference = Score(criterion.name, *map(finite, (gap.value, gap.value - gap.margin, gap.value + gap.margin)))
    better = None if not abs(gap.value) > gap.margin else "b" if gap.value * criterion.sign > 0 else "a"
    right_alone = None
    if first.choices is not None and cases.truth.ndim == 1:
        a, b = first.choices == cases.truth, second.choices == cases.truth
        right_alone = int(np.count_nonzero(a & ~b)), int(np.count_nonzero(b & ~a))
    return Contest(
        evaluation(judge, cases, first, {}),
        evaluation(judge, cases, second, {}),
        difference,
        gap.p_value,
        better,
        right_alone,
    )
