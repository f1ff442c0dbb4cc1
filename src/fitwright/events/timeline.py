"""Events in order of key and time, and the only way to look at them: up to a cut-off.

Every running value starts afresh with each key and takes in one event after another. So what is read at a cut-off
cannot depend on a later event, or on another key's, even in its last digit.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from fitwright.compiling import compiled


@dataclass(frozen=True)
class Timeline:
    rows: np.ndarray  # of the log, in order
    times: np.ndarray
    starts: np.ndarray  # where each key's events begin, and where the last key's end

    @classmethod
    def of(cls, keys: np.ndarray, times: np.ndarray, key_count: int) -> Timeline:
        """Leaves out events without a key or a time. Those of one moment keep their order."""
        rows = np.flatnonzero((keys >= 0) & ~np.isnan(times))
        frame = pl.DataFrame({"key": keys[rows], "time": times[rows], "row": rows})
        rows = frame.sort("key", "time", "row")["row"].to_numpy()
        starts = np.concatenate([[0], np.cumsum(np.bincount(keys[rows], minlength=key_count))])
        return cls(rows, times[rows].astype(np.float64), starts)

    @cached_property
    def is_first(self) -> np.ndarray:
        firsts = np.zeros(len(self.rows) + 1, bool)
        firsts[self.starts] = True
        return firsts[:-1]

    @cached_property
    def waits(self) -> np.ndarray:
        """The time since the same key's event before, or 0."""
        return np.where(self.is_first, 0.0, np.diff(self.times, prepend=0.0))

    def until(self, keys: np.ndarray, cutoffs: np.ndarray) -> Past:
        """A key of -1, or a cut-off that is NaN, has no past."""
        is_known = (keys >= 0) & (keys < len(self.starts) - 1)
        keys = np.where(is_known, keys, 0)
        begins = np.where(is_known, self.starts[keys], 0)
        ends = np.where(is_known, self.starts[keys + is_known], 0)
        return Past(self, begins, _after(self.times, begins, ends, cutoffs.astype(np.float64)), cutoffs)

    def sums(self, values: np.ndarray, half_life: float = np.inf) -> np.ndarray:
        """Running sums, in which a gap counts as 0."""
        kept = ~self.is_first * (1.0 if half_life == np.inf else 0.5 ** (self.waits / half_life))
        return _summed(np.nan_to_num(values.astype(np.float64), copy=False), kept)

    def highs(self, values: np.ndarray) -> np.ndarray:
        return _highest(values.astype(np.float64), self.is_first)

    def is_new(self, codes: np.ndarray) -> np.ndarray:
        """Whether each event is its key's first with that code."""
        pairs = np.cumsum(self.is_first) * (int(codes.max(initial=0)) + 2) + codes
        return pl.Series(pairs).is_first_distinct().to_numpy() & (codes >= 0)


@dataclass(frozen=True)
class Past:
    """For each row, its key's events on or before its cut-off."""

    line: Timeline
    begins: np.ndarray
    ends: np.ndarray
    cutoffs: np.ndarray

    @cached_property
    def counts(self) -> np.ndarray:
        return (self.ends - self.begins).astype(np.float64)

    def earlier(self, length: float) -> Past:
        cutoffs = self.cutoffs.astype(np.float64) - length
        return Past(self.line, self.begins, _after(self.line.times, self.begins, self.ends, cutoffs), cutoffs)

    def last(self, values: np.ndarray, otherwise: float = np.nan) -> np.ndarray:
        return self._at(values, self.ends - 1, otherwise)

    def first(self, values: np.ndarray) -> np.ndarray:
        return self._at(values, self.begins, np.nan)

    def _at(self, values: np.ndarray, places: np.ndarray, otherwise: float) -> np.ndarray:
        if not len(values):
            return np.full(len(places), otherwise)
        return np.where(self.ends > self.begins, values[places.clip(0, len(values) - 1)], otherwise)


@compiled
def _after(times: np.ndarray, begins: np.ndarray, ends: np.ndarray, cutoffs: np.ndarray) -> np.ndarray:
    """Within each stretch, the first place that is later than its cut-off."""
    places = np.empty(len(begins), np.int64)
    for row in range(len(begins)):
        low, high = begins[row], ends[row]
        while low < high:
            middle = (low + high) // 2
            if times[middle] <= cutoffs[row]:
                low = middle + 1
            else:
                high = middle
        places[row] = low
    return places


@compiled
def _summed(values: np.ndarray, kept: np.ndarray) -> np.ndarray:
    total = 0.0
    for at in range(len(values)):
        total = values[at] + (total * kept[at] if kept[at] else 0.0)
        values[at] = total
    return values


@compiled
def _highest(values: np.ndarray, is_first: np.ndarray) -> np.ndarray:
    for at in range(1, len(values)):
        if not is_first[at] and (values[at - 1] > values[at] or values[at] != values[at]):
            values[at] = values[at - 1]
    return values
