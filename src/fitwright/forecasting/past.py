"""The only way to look at a series: back from an origin."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np


def ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return above / np.where(below > 0, below, np.nan)


def first_known(*choices: np.ndarray | float) -> np.ndarray:
    chosen = np.asarray(choices[0])
    for other in choices[1:]:
        chosen = np.where(np.isnan(chosen), other, chosen)
    return chosen


def mean_of_known(cells: np.ndarray) -> np.ndarray:
    return ratio(np.nansum(cells, axis=1), (~np.isnan(cells)).sum(axis=1))


def quantiles_of_known(cells: np.ndarray, *levels: float) -> list[np.ndarray]:
    """Of each row. NumPy's own loops over the rows in Python."""
    ordered, rows = np.sort(cells, axis=1), np.arange(len(cells))
    last, found = np.maximum((~np.isnan(cells)).sum(axis=1) - 1, 0), []
    for level in levels:
        below = (level * last).astype(np.intp)
        low, high = ordered[rows, below], ordered[rows, np.minimum(below + 1, last)]
        found.append(low + (level * last - below) * (high - low))
    return found


class Totals:
    """Running sums along each series, so that the mean of any window is two lookups."""

    def __init__(self, grid: np.ndarray) -> None:
        known = ~np.isnan(grid)
        self._sums, self._counts = (
            np.zeros((len(grid), grid.shape[1] + 1)),
            np.zeros((len(grid), grid.shape[1] + 1), np.int32),
        )
        np.cumsum(np.where(known, grid, 0), axis=1, out=self._sums[:, 1:])
        np.cumsum(known, axis=1, out=self._counts[:, 1:])

    def count(self, series: np.ndarray, ends: np.ndarray, length: int | None = None) -> np.ndarray:
        return self._between(self._counts, series, ends, length)

    def mean(self, series: np.ndarray, ends: np.ndarray, length: int | None = None) -> np.ndarray:
        """Of the `length` periods up to and including each end, or of all."""
        return ratio(self._between(self._sums, series, ends, length), self.count(series, ends, length))

    @staticmethod
    def _between(running: np.ndarray, series: np.ndarray, ends: np.ndarray, length: int | None) -> np.ndarray:
        whole = running[series, np.maximum(ends + 1, 0)]
        return whole if length is None else whole - running[series, np.maximum(ends + 1 - length, 0)]


@dataclass(frozen=True)
class Past:
    """Some series, and views of them. A view's origin is its last period with a value, however long ago."""

    values: np.ndarray
    series: np.ndarray  # of each view
    origins: np.ndarray
    views: np.ndarray  # of each forecast
    steps: np.ndarray

    @classmethod
    def of(
        cls, values: np.ndarray, series: np.ndarray, origins: np.ndarray, views: np.ndarray, steps: np.ndarray
    ) -> Past:
        latest = last_where(~np.isnan(values))[series, origins]
        latest = np.where(latest < 0, origins, latest)
        return cls(values, series, latest, views, steps + (origins - latest)[views])

    @cached_property
    def totals(self) -> Totals:
        return Totals(self.values)

    @cached_property
    def targets(self) -> np.ndarray:
        return self.origins[self.views] + self.steps

    @cached_property
    def of_series(self) -> np.ndarray:
        return self.series[self.views]

    def mean(self, length: int | None = None, totals: Totals | None = None, back: int = 0) -> np.ndarray:
        """For each view."""
        return (totals or self.totals).mean(self.series, self.origins - back, length)

    def recent(self, length: int) -> np.ndarray:
        """(views, length), latest first."""
        columns = self.origins[:, None] - np.arange(length)
        return np.where(columns < 0, np.nan, self.values[self.series[:, None], columns.clip(0)])

    def at(self, columns: np.ndarray) -> np.ndarray:
        """For each forecast, the values in some columns. Those after its origin are gaps."""
        is_known = (columns >= 0) & (columns <= self.origins[self.views, None])
        return np.where(is_known, self.values[self.of_series[:, None], columns * is_known], np.nan)

    def seasons_back(self, season: int, count: int) -> np.ndarray:
        """For each forecast, the latest columns that are whole seasons before it."""
        return self.targets[:, None] - season * (-(-self.steps // season)[:, None] + np.arange(count))


def last_where(is_so: np.ndarray) -> np.ndarray:
    """For each cell, the latest column up to it that is marked, or -1."""
    return np.maximum.accumulate(np.where(is_so, np.arange(is_so.shape[1], dtype=np.int32), -1), axis=1)
