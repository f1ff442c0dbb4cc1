"""A column of any kind as a few bins, so that one method serves them all."""

from dataclasses import dataclass

import numpy as np

from fitwright.data.describing import Speller, measure
from fitwright.data.table import Column, Kind

OTHERS = "(others)"


@dataclass(frozen=True)
class Bins:
    """Stretches of about equally many rows, or the commonest levels and then the rest. Gaps come last."""

    column: Column
    starts: np.ndarray  # the least value in each stretch, or the code of each level
    ends: np.ndarray

    @classmethod
    def of(cls, column: Column, values: np.ndarray, most: int = 10, most_levels: int = 15) -> Bins:
        filled = np.sort(values[~np.isnan(values)])
        if column.levels:
            counts = np.bincount(filled.astype(np.intp))
            levels = np.argsort(-counts, kind="stable")[: min(most_levels, np.count_nonzero(counts))]
            return cls(column, levels, levels)
        starts = filled[np.append(True, filled[1:] > filled[:-1])[: len(filled)]]
        if len(starts) > most:
            cuts = filled[np.arange(most) * len(filled) // most]
            # A value that fills whole stretches gets one to itself.
            after = np.searchsorted(filled, cuts[1:][cuts[1:] == cuts[:-1]], "right")
            starts = np.union1d(cuts, filled[after[after < len(filled)]])
        return cls(column, starts, np.append(filled[np.searchsorted(filled, starts[1:]) - 1], filled[-1:]))

    @property
    def is_ordered(self) -> bool:
        return not self.column.levels

    @property
    def gap(self) -> int:
        """The last bin."""
        return len(self.starts) + (not self.is_ordered)

    def codes(self, values: np.ndarray) -> np.ndarray:
        if self.is_ordered:
            codes = np.searchsorted(self.starts[1:], values, "right")
        else:
            places = np.full(self.column.level_count, len(self.starts))
            places[self.starts] = np.arange(len(self.starts))
            codes = places[np.nan_to_num(values).astype(np.intp)]
        return np.where(np.isnan(values), self.gap, codes)

    def label(self, first: int, last: int, values: np.ndarray, speller: Speller) -> str:
        """Of a run of bins. `values` are the column's in the speller's rows."""
        if first == self.gap or first == len(self.starts):
            return speller.value(self.column, values, np.nan) if first == self.gap else OTHERS
        low, high = self.starts[first], self.ends[last]
        if low == high:
            return speller.value(self.column, values, low)
        less, more = ("earlier", "later") if self.column.kind is Kind.TIME else ("less", "more")
        if not first:
            return f"{measure(self.column, high)} or {less}"
        start = measure(self.column, low)
        return f"{start} or {more}" if last == len(self.starts) - 1 else f"{start} to {measure(self.column, high)}"
