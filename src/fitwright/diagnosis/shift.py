"""The columns in which two samples differ by more than noise, and by enough to matter."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fitwright.data.describing import Speller
from fitwright.data.table import Column
from fitwright.diagnosis.bins import Bins
from fitwright.diagnosis.rates import FALSE_ALARMS
from fitwright.diagnosis.two_samples import chance_of, most_changed

LEAST_DISTANCE = 0.1
FEWEST_ROWS = 20

Rows = tuple[np.ndarray, Speller]  # cells, and how to spell them


@dataclass(frozen=True)
class Shift:
    column: str
    distance: float  # the share of rows that would have to change their bin for the samples to agree
    where: str  # the values whose share changed most
    before: float
    after: float


def shifts(columns: Sequence[Column], used: Sequence[int], before: Rows, after: Rows) -> tuple[Shift, ...]:
    """Largest first."""
    found = []
    for at in used if len(after[0]) >= FEWEST_ROWS else ():
        old, new = before[0][:, at], after[0][:, at]
        bins = Bins.of(columns[at], old, int(np.clip(min(len(old), len(new)) // 10, 2, 10)), 30)
        table = np.array([np.bincount(bins.codes(each), minlength=bins.gap + 1) for each in (old, new)], np.float64)
        shares = table / table.sum(axis=1, keepdims=True)
        chances = [chance_of(table, False), chance_of(table[:, :-1], bins.is_ordered)]
        change = shares[1] - shares[0]
        distance = float(np.abs(change).sum() / 2)
        if distance >= LEAST_DISTANCE and 2 * min(chances) * len(used) < FALSE_ALARMS:
            first, last = most_changed(change[:-1], bins.is_ordered) if bins.gap else (0, 0)
            if change[-1] > change[first : last + 1].sum():
                first = last = bins.gap
            run = shares[:, first : last + 1].sum(axis=1).tolist()
            where = bins.label(first, last, *((new, after[1]) if first == bins.gap else (old, before[1])))
            found.append(Shift(columns[at].name, distance, where, *run))
    return tuple(sorted(found, key=lambda each: -each.distance))
