"""All the tests of new rows against a portrait, corrected so that together they seldom raise a false alarm."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fitwright.model.record import Evaluation, Score
from fitwright.monitoring.column_drift import DRIFTED, ColumnDrift
from fitwright.monitoring.joint import Joint

FALSE_ALARMS = 0.05
COLUMNS_SHARE, JOINT_SHARE, ANSWERS_SHARE = 0.7, 0.1, 0.1  # of that
# Held-out answers come from one fold's models, and served ones from the mean of all, which vary a little less.
LEAST_CHANGE_OF_ANSWERS = 0.1
LEAST_MOVE, LEAST_WIDENING = 0.1, 1.25


@dataclass(frozen=True)
class Drift:
    name: str  # of the new rows' source
    rows: int
    reference_rows: int
    columns: tuple[ColumnDrift, ...]  # drifted ones first, and then by the model's reliance
    joint: Joint | None  # None if there is too little data
    predictions: tuple[ColumnDrift, ...]
    expected: Score  # on rows like the training rows
    estimated: Score | None = None  # on these, without their labels
    assumption: str = ""
    measured: Evaluation | None = None  # on these, if they have labels
    notes: tuple[str, ...] = ()
    has_decayed: bool = False  # the measured score is worse than expected, beyond the noise of both

    @property
    def drifted(self) -> list[str]:
        return [each.column for each in self.columns if each.status == DRIFTED]

    @property
    def is_joint(self) -> bool:
        return self.joint is not None and (self.joint.has_moved or bool(self.joint.pairs))

    @property
    def alarm(self) -> bool:
        return bool(self.drifted) or self.is_joint or any(each.status == DRIFTED for each in self.predictions)


def is_decay(expected: Score, measured: Score, higher_is_better: bool) -> bool:
    worst, best = (expected.low, measured.high) if higher_is_better else (expected.high, measured.low)
    is_known = worst is not None and best is not None and expected.criterion == measured.criterion
    return is_known and (best < worst if higher_is_better else best > worst)  # type: ignore[operator]


def corrected(columns: Sequence[ColumnDrift], share: float, least: float = 0.0) -> list[ColumnDrift]:
    """Holm's correction, for a family that may use this share of the false alarms."""
    tested = sorted((each.p_value, at) for at, each in enumerate(columns) if each.p_value is not None)
    chances = np.maximum.accumulate([chance * (len(tested) - rank) / share for rank, (chance, _) in enumerate(tested)])
    judged = list(columns)
    for (_, at), chance in zip(tested, chances.tolist(), strict=True):
        judged[at] = columns[at].judged(chance, FALSE_ALARMS, least)
    return [each if (each.p_value or 0) <= 1 else replace(each, p_value=1.0) for each in judged]


def least_change_of_answers(before: np.ndarray, after: np.ndarray) -> float:
    """From their moments. Where a model has few different answers, folds alone move many rows between bins."""
    has_moved = np.abs(after[0] - before[0]) > LEAST_MOVE * before[1]
    has_widened = np.maximum(after[1], before[1]) > LEAST_WIDENING * np.minimum(after[1], before[1])
    return LEAST_CHANGE_OF_ANSWERS if (has_moved | has_widened).any() else np.inf


def ranked(columns: Sequence[ColumnDrift], reliances: Sequence[float]) -> tuple[ColumnDrift, ...]:
    total = sum(reliances) or 1.0
    weighed = (replace(each, reliance=reliance / total) for each, reliance in zip(columns, reliances, strict=True))
    return tuple(sorted(weighed, key=lambda each: (each.status != DRIFTED, -(each.reliance or 0))))
