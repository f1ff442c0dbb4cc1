"""Every series on one grid of periods."""

from dataclasses import dataclass

import numpy as np

from fitwright.forecasting.outline import Outline

MOST_LIKES = 5000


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


def with_new_series(panel: Panel, is_number: list[bool]) -> Panel:
    """Gives each series without a history that of another: the one of median size among the most alike.

    A mean of several would be smoother than any real series, and its intervals too narrow.
    """
    new, old = np.flatnonzero(panel.is_new), np.flatnonzero(~panel.is_new)
    if not len(new) or not len(old):
        return panel
    counts = (~np.isnan(panel.values[old])).sum(axis=1)
    old = old[counts >= 0.5 * np.median(counts)]
    old = old[:: 1 + len(old) // MOST_LIKES]
    old = old[np.argsort(np.nanmean(panel.values[old], axis=1), kind="stable")]
    # A number with many values is matched by the tenth that it falls in.
    kinds = np.nan_to_num(panel.attributes, nan=-1e30)
    for at in np.flatnonzero(is_number):
        kinds[:, at] = np.searchsorted(np.quantile(kinds[old, at], np.arange(1, 10) / 10), kinds[:, at])
    different, kind_of = np.unique(kinds[new], axis=0, return_inverse=True)
    theirs, likes = kinds[old], []
    for kind in different:
        shared = (theirs == kind).sum(axis=1)
        most_alike = old[shared == shared.max()]
        likes.append(most_alike[len(most_alike) // 2])
    is_past = np.arange(panel.values.shape[1]) <= panel.origins[new, None]
    for grid in (panel.values, *panel.inputs):
        grid[new] = np.where(is_past, grid[np.array(likes)[kind_of.ravel()]], grid[new])
    return panel
