"""Whether two samples differ, and where, from their counts in the same bins: a table of two rows."""

import math

import numpy as np
from scipy.special import betainc, chdtrc

from fitwright.diagnosis.association import chi_square

LEAST_EXPECTED = 5
MOST_STRETCHES, ROWS_A_STRETCH = 10, 15
TAIL_PREFERENCE = 0.7  # "above 5" reads better than a stretch in the middle that changed a little more


def chance_of(table: np.ndarray, is_ordered: bool) -> float:
    """Of so large a difference between like samples. It looks at the whole shape, at each bin, and at the ranks."""
    sizes, used = table.sum(axis=1), table.any(axis=0)
    if not sizes.all() or used.sum() < 2:
        return 1.0
    rises, falls = (chance_of_rise(*rows[:, used], *rows.sum(axis=1)) for rows in (table, table[::-1]))
    chances = [_of_shape(coarsened(table, is_ordered)), 2 * used.sum() * min(rises.min(), falls.min())]
    chances += [_of_ranks(table)] if is_ordered else []
    return float(min(len(chances) * min(chances), 1.0))


def chance_of_rise(before: np.ndarray | float, after: np.ndarray | float, old: float, new: float) -> np.ndarray:
    """That `after` or more of such rows fall among the `new` rather than the `old`. It holds for the rarest too."""
    return np.where(np.greater(after, 0), betainc(np.maximum(after, 1e-9), np.add(before, 1), new / (old + new)), 1.0)


def coarsened(table: np.ndarray, is_ordered: bool) -> np.ndarray:
    """Small bins are pooled by the two samples' sum, which favours neither."""
    totals, fewer = table.sum(axis=0), table.sum(axis=1).min()
    if is_ordered:
        stretches = int(np.clip(fewer // ROWS_A_STRETCH, 2, MOST_STRETCHES))
        pools = np.minimum((np.cumsum(totals) - totals / 2) * stretches // totals.sum(), stretches - 1).astype(np.intp)
    else:
        pools = np.where(totals * fewer / totals.sum() < LEAST_EXPECTED, len(totals), np.arange(len(totals)))
    return np.array([np.bincount(pools, row) for row in table])


def _of_shape(table: np.ndarray) -> float:
    table = table[:, table.sum(axis=0) * table.sum(axis=1).min() / table.sum() >= LEAST_EXPECTED]
    square, shape = chi_square(table)
    return float(chdtrc(shape[1] - 1, square)) if min(shape) > 1 else 1.0


def _of_ranks(table: np.ndarray) -> float:
    """Wilcoxon's test, with ties."""
    totals, (old, new) = table.sum(axis=0), table.sum(axis=1)
    ranks = (np.cumsum(totals) - totals / 2) / totals.sum() - 0.5
    variance = float(totals @ ranks**2) * old * new / (old + new) ** 2
    # With nearly all rows tied, the few others are too few for the normal law.
    is_spread = (totals.sum() - totals.max()) * min(old, new) / (old + new) >= LEAST_EXPECTED
    return math.erfc(abs(table[1] @ ranks) / math.sqrt(2 * variance)) if is_spread else 1.0


def most_changed(change: np.ndarray, is_ordered: bool) -> tuple[int, int]:
    """The first and last of the bins whose share rose most: a run if they are ordered, and otherwise one."""
    if not is_ordered or len(change) < 2:
        return (int(change.argmax()),) * 2
    sums = np.append(0, np.cumsum(change))
    rises = np.triu(sums - sums[:, None], 1)
    rises[1:, :-1] *= TAIL_PREFERENCE
    rises[0, -1] = -np.inf
    first, stop = np.unravel_index(rises.argmax(), rises.shape)
    return int(first), max(int(stop) - 1, int(first))
