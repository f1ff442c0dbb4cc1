"""How closely two columns of any kinds go together, on a scale like that of a correlation."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from fitwright.data.table import Column
from fitwright.diagnosis.bins import Bins

ROWS_A_LEVEL = 20


@dataclass(frozen=True)
class Binned:
    codes: np.ndarray
    size: int
    is_ordered: bool  # apart from the last bin, which holds the gaps

    @classmethod
    def of(cls, column: Column, values: np.ndarray) -> Binned:
        room = len(values) // ROWS_A_LEVEL
        bins = Bins.of(column, values, int(np.clip(room, 3, 16)), int(np.clip(room, 5, 100)))
        return cls(bins.codes(values), bins.gap + 1, bins.is_ordered)


@dataclass(frozen=True)
class Association:
    strength: float  # from 0 to 1, less what chance gives
    p_value: float


def association(first: Binned, second: Binned) -> Association:
    """With a number, the correlation ratio of its ranks. Between categories, Cramér's V."""
    counts = np.bincount(first.codes * second.size + second.codes, minlength=first.size * second.size)
    table = counts.reshape(first.size, second.size).astype(np.float64)
    ordered = [_ratio(each) for each, by in ((table, second), (table.T, first)) if by.is_ordered]
    return max(ordered, key=lambda each: each.strength) if ordered else _cramer(table)


def _ratio(table: np.ndarray) -> Association:
    """How much of the variance of the columns' ranks the rows explain. Gaps have no rank."""
    table = table[:, :-1]
    table = table[table.any(axis=1)]
    sizes, totals, rows = table.sum(axis=1), table.sum(axis=0), table.sum()
    ranks = np.cumsum(totals) - totals / 2 - rows / 2
    spread = totals @ ranks**2
    if len(table) < 2 or not spread or rows < 2 * len(table):
        return Association(0.0, 1.0)
    share = ((table @ ranks) ** 2 / sizes).sum() / spread
    beyond = 1 - (1 - share) * (rows - 1) / (rows - len(table))
    return Association(float(np.sqrt(np.clip(beyond, 0, 1))), float(chdtrc(len(table) - 1, (rows - 1) * share)))


def chi_square(table: np.ndarray) -> tuple[float, tuple[int, ...]]:
    """Pearson's, and the shape of the table without its empty rows and columns."""
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / max(table.sum(), 1)
    return float(((table - expected) ** 2 / expected).sum()), table.shape


def _cramer(table: np.ndarray) -> Association:
    """With Bergsma's correction for small tables."""
    (square, shape), rows = chi_square(table), table.sum()
    freedom = (shape[0] - 1) * (shape[1] - 1)
    most = min(size - 1 - (size - 1) ** 2 / max(rows - 1, 1) for size in shape)
    if not freedom or most <= 0:
        return Association(0.0, 1.0)
    beyond = (square / rows - freedom / (rows - 1)) / most
    return Association(float(np.sqrt(np.clip(beyond, 0, 1))), float(chdtrc(freedom, square)))
