"""The columns in which two samples differ by more than noise, and by enough to matter."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, kolmogorov

from fitwright.data.describing import Speller
from fitwright.data.table import Column
from fitwright.diagnosis.association import chi_square
from fitwright.diagnosis.bins import Bins
from fitwright.diagnosis.rates import FALSE_ALARMS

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
        chances = [_of_counts(table), _of_ranks(old, new) if bins.is_ordered else 1.0]
        change = shares[1] - shares[0]
        distance = float(np.abs(change).sum() / 2)
        if distance >= LEAST_DISTANCE and 2 * min(chances) * len(used) < FALSE_ALARMS:
            first, last = _most_changed(change, bins)
            run = shares[:, first : last + 1].sum(axis=1).tolist()
            where = bins.label(first, last, *((new, after[1]) if first == bins.gap else (old, before[1])))
            found.append(Shift(columns[at].name, distance, where, *run))
    return tuple(sorted(found, key=lambda each: -each.distance))


def _of_counts(table: np.ndarray) -> float:
    """Bins too small for the test are pooled."""
    is_small = table.sum(axis=0) * table.sum(axis=1).min() / table.sum() < 5
    pooled = table[:, is_small].sum(axis=1, keepdims=True)
    square, shape = chi_square(np.hstack([table[:, ~is_small], pooled * (pooled.sum() >= 10)]))
    return float(chdtrc(shape[1] - 1, square)) if min(shape) > 1 else 1.0


def _of_ranks(old: np.ndarray, new: np.ndarray) -> float:
    """Kolmogorov and Smirnov's test."""
    old, new = (np.sort(each[~np.isnan(each)]) for each in (old, new))
    if not (len(old) and len(new)):
        return 1.0
    both = np.concatenate([old, new])
    gap = np.abs(np.searchsorted(old, both, "right") / len(old) - np.searchsorted(new, both, "right") / len(new)).max()
    return float(kolmogorov(gap * np.sqrt(len(old) * len(new) / len(both))))


def _most_changed(change: np.ndarray, bins: Bins) -> tuple[int, int]:
    count = len(bins.starts)
    runs = [(at, at) for at in range(len(change))]
    runs += [run for at in range(1, count) for run in ((0, at - 1), (at, count - 1)) if bins.is_ordered]
    return max(runs, key=lambda run: change[run[0] : run[1] + 1].sum())
