"""Made-up typical rows, which stand in for the training rows when a model explains itself."""

import numpy as np

from fitwright.data.table import Column, Kind
from fitwright.explanation.probe import Probe
from fitwright.explanation.shapley import ROW_NANOSECONDS

MOST_ROWS, USUAL_ROWS, FEWEST_ROWS = 64, 16, 4
MOST_CELLS = 4000  # beyond it, there are fewer than usual
SAMPLE_CELLS = 100_000
ROWS_A_VALUE = 3
FEW_VALUES = 12


def typical_rows(probe: Probe, cells: np.ndarray) -> np.ndarray:
    """Each column has the data's distribution, and their ranks are correlated as the data's are.

    A number is the mean of a stretch of the sorted column, and a random mixture of all the rows decides which
    numbers share a row. So none of these is a row of the data.
    """
    random, width = np.random.default_rng(0), len(probe.columns)
    cells = cells[random.permutation(len(cells))[: int(np.clip(SAMPLE_CELLS // max(width, 1), 100, 3000))]]
    affordable = np.clip(ROW_NANOSECONDS / probe.nanoseconds / (2 * len(probe.used) + 1), USUAL_ROWS, MOST_ROWS)
    count = int(min(affordable, max(MOST_CELLS / (width + 1), FEWEST_ROWS), max(len(cells) // ROWS_A_VALUE, 1)))
    mixtures, typical = random.normal(size=(count, len(cells))), np.empty((count, width))
    for at, column in enumerate(probe.columns):
        ordered = np.sort(cells[:, at])
        ranks = np.searchsorted(ordered, cells[:, at], "left") + np.searchsorted(ordered, cells[:, at], "right")
        typical[np.argsort(mixtures @ (ranks - ranks.mean())), at] = _stretches(column, ordered, count)
    return typical


def _stretches(column: Column, ordered: np.ndarray, count: int) -> np.ndarray:
    starts = np.arange(count + 1) * len(ordered) // count
    middles = ordered[(starts[:-1] + starts[1:]) // 2]
    if column.levels or np.count_nonzero(ordered[1:] > ordered[:-1]) < min(FEW_VALUES, len(ordered) // ROWS_A_VALUE):
        return middles
    filled = ~np.isnan(ordered)
    sizes = np.maximum(np.add.reduceat(filled, starts[:-1], dtype=np.intp), 1)
    means = np.add.reduceat(np.where(filled, ordered, 0) / np.repeat(sizes, np.diff(starts)), starts[:-1])
    step = 86400.0 if column.kind is Kind.TIME and not column.has_clock else float(column.whole)
    return np.where(np.isnan(middles), np.nan, np.round(means / step) * step if step else means)
