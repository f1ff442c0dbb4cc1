"""Every series on one grid of periods."""

from dataclasses import dataclass, replace

import numpy as np

from fitwright.forecasting.outline import Outline


@dataclass(frozen=True)
class Panel:
    """Column 0 is the period `start`. The grid goes on for a horizon past the last origin."""

    values: np.ndarray  # (series, periods); NaN where unknown, and after each series' origin
    start: int
    origins: np.ndarray  # for each series, the column of its last known period
    inputs: tuple[np.ndarray, ...]  # each shaped like the values
    attributes: np.ndarray  # (series, attributes)
    peer_groups: tuple[np.ndarray, ...]  # for each of `Outline.peers`, a number for each series
    is_new: np.ndarray  # series that have no history of their own

    def times(self, outline: Outline) -> np.ndarray:
        return outline.frequency.times(self.start + np.arange(self.values.shape[1]))


@dataclass(frozen=True)
class Asks:
    """Forecasts to make. Those of one series and origin share a view, and views are in the order of their series."""

    series: np.ndarray  # of each view
    origins: np.ndarray
    views: np.ndarray  # of each forecast, in order
    steps: np.ndarray

    @classmethod
    def of(cls, series: np.ndarray, origins: np.ndarray, steps: np.ndarray) -> tuple[Asks, np.ndarray]:
        """From one entry for each forecast. Also which entry each forecast now is."""
        order = np.lexsort((steps, origins, series))
        series, origins = series[order], origins[order]
        is_first = (np.diff(series, prepend=-1) != 0) | (np.diff(origins, prepend=-1) != 0)
        return cls(series[is_first], origins[is_first], np.cumsum(is_first) - 1, steps[order]), order

    def __len__(self) -> int:
        return len(self.steps)

    @property
    def of_series(self) -> np.ndarray:
        return self.series[self.views]

    @property
    def targets(self) -> np.ndarray:
        """The column that each forecast is for."""
        return self.origins[self.views] + self.steps

    def part(self, first: int, stop: int) -> Asks:
        """Of these views."""
        rows = slice(*np.searchsorted(self.views, [first, stop]))
        return Asks(self.series[first:stop], self.origins[first:stop], self.views[rows] - first, self.steps[rows])


def with_new_series(panel: Panel) -> Panel:
    """Gives each series without a history that of another: the one of median size among the most alike."""
    new, old = np.flatnonzero(panel.is_new), np.flatnonzero(~panel.is_new)
    if not len(new) or not len(old):
        return panel
    old = old[:: 1 + len(old) // 5000]
    values, inputs = panel.values.copy(), tuple(each.copy() for each in panel.inputs)
    kinds, kind_of = np.unique(np.nan_to_num(panel.attributes[new], nan=-1e30), axis=0, return_inverse=True)
    for number, kind in enumerate(kinds):
        shared = (panel.attributes[old] == kind).sum(axis=1)
        likes, these = old[shared == shared.max()], new[kind_of.ravel() == number]
        like = _middling(likes, values[likes])
        is_past = np.arange(values.shape[1]) <= panel.origins[these, None]
        for grid in (values, *inputs):
            grid[these] = np.where(is_past, grid[like], grid[these])
    return replace(panel, values=values, inputs=inputs)


def _middling(series: np.ndarray, values: np.ndarray) -> int:
    """A mean of several would be smoother than any real series, and its intervals too narrow."""
    counts = (~np.isnan(values)).sum(axis=1)
    full = np.flatnonzero(counts >= 0.8 * counts.max())
    sizes = np.nansum(values[full], axis=1) / np.maximum(counts[full], 1)
    return int(series[full[np.argsort(sizes, kind="stable")[len(full) // 2]]])
