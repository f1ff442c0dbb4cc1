"""A search among conditions on one or two columns for the rows where some quantity is highest."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from fitwright.diagnosis.bins import Bins
from fitwright.diagnosis.rates import FALSE_ALARMS

FEWEST_ROWS, LARGEST_SHARE = 25, 0.5
BEAM, MOST_OFFERED = 4, 10
PAIR_DISCOUNT = 0.9  # a second condition must earn its place


@dataclass(frozen=True)
class Condition:
    """A run of a column's bins."""

    column: int
    first: int
    last: int


Rule = tuple[Condition, ...]


@dataclass(frozen=True)
class Conditions:
    bins: list[Bins]
    codes: list[np.ndarray]

    @cached_property
    def _runs(self) -> list[np.ndarray]:
        """For each column, the first and last bin of each condition."""
        found = []
        for bins in self.bins:
            count = len(bins.starts)
            runs = np.array(np.triu_indices(count) if bins.is_ordered else [range(count)] * 2, np.intp)
            found.append(np.append(runs, [[bins.gap]] * 2, axis=1))
        return found

    def tried(self, length: int) -> int:
        """How many rules have at most one condition, or two."""
        sizes = [each.shape[1] for each in self._runs]
        return sum(sizes) + (length > 1) * (sum(sizes) ** 2 - sum(each**2 for each in sizes)) // 2

    def mask(self, rule: Rule) -> np.ndarray:
        return np.all([(each.first <= (its := self.codes[each.column])) & (its <= each.last) for each in rule], axis=0)

    def highest(self, values: np.ndarray, rows: np.ndarray) -> list[Rule]:
        """Among these rows, the rules that stand above what so many would reach by luck; the highest first."""
        excess = values - values[rows].mean()
        single_bar, pair_bar = (-ndtri(FALSE_ALARMS / 2 / self.tried(length)) for length in (1, 2))
        alone = sorted(self._best(excess, rows, rows), key=lambda found: -found[0])[:BEAM]
        found: list[tuple[float, Rule]] = [(height - single_bar, (first,)) for height, first in alone]
        found += [
            (PAIR_DISCOUNT * height - pair_bar, (first, second))
            for _, first in alone
            for height, second in self._best(excess, rows & self.mask((first,)), rows)
            if second.column != first.column
        ]
        return [rule for height, rule in sorted(found, key=lambda each: -each[0])[:MOST_OFFERED] if height > 0]

    def _best(self, excess: np.ndarray, among: np.ndarray, rows: np.ndarray) -> Iterator[tuple[float, Condition]]:
        """For each column, the condition whose rows stand highest above the noise, and by how many deviations."""
        total, variance, places = np.count_nonzero(rows), excess[rows].var() + 1e-30, np.flatnonzero(among)
        powers = [excess[places] ** power for power in range(3)]
        for column, (codes, (firsts, lasts)) in enumerate(zip(self.codes, self._runs, strict=True)):
            some = codes[places] + 1
            running = np.cumsum([np.bincount(some, each, lasts[-1] + 2) for each in powers], axis=1)
            counts, sums, squares = running[:, lasts + 1] - running[:, firsts]
            if not (fits := (counts >= FEWEST_ROWS) & (counts <= LARGEST_SHARE * total)).any():
                continue
            counts, sums, squares = counts[fits], sums[fits], squares[fits]
            noise = np.maximum(squares / counts - (sums / counts) ** 2, variance) * counts * (1 - counts / total)
            best = int((heights := sums / np.sqrt(noise)).argmax())
            yield float(heights[best]), Condition(column, int(firsts[fits][best]), int(lasts[fits][best]))
