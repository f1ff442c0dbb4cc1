"""Changes in the columns together: in how pairs are linked, and small moves of many at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, erfc

from fitwright.model.portrait import Histogram, Portrait, Ties

MOST_COLUMNS = 60
FEWEST_ROWS = 100
MOST_ALIKE = 0.95  # a column with nearly one value has too few others to correlate
RIDGE = 0.1
LEAST_CHANGE, LEAST_MOVE = 0.1, 0.1
MOST_PAIRS = 10


@dataclass(frozen=True)
class Pair:
    columns: tuple[str, str]
    before: float  # a rank correlation
    after: float


@dataclass(frozen=True)
class Joint:
    p_value: float
    distance: float  # that the centre moved, in deviations, allowing for the links between columns
    has_moved: bool
    pairs: tuple[Pair, ...]  # whose link changed, most first


def _scores(histogram: Histogram, values: np.ndarray) -> np.ndarray:
    """The rank of a number, or which half of the levels a level is in. A gap has the mean."""
    counts = histogram.counts[:-1]
    scores = (
        (np.cumsum(counts) - counts / 2) / max(counts.sum(), 1) if histogram.is_ordered else np.arange(len(counts)) % 2
    )
    return np.append(scores, scores @ counts / max(counts.sum(), 1))[histogram.codes(values)]


def ties_of(histograms: Sequence[Histogram], cells: np.ndarray, columns: np.ndarray | None = None) -> Ties:
    if columns is None:
        varied = [at for at, each in enumerate(histograms) if each.counts.max() < MOST_ALIKE * len(cells)]
        columns = np.array(varied[:: -(-len(varied) // MOST_COLUMNS) or 1], np.int64)
    scores = np.array([_scores(histograms[at], cells[:, at]) for at in columns]).reshape(len(columns), len(cells))
    means, deviations = scores.mean(axis=1), scores.std(axis=1)
    deviations[deviations < 1e-9] = 0
    z = (scores - means[:, None]) / np.where(deviations > 0, deviations, np.inf)[:, None]
    squares = z * z
    r, both, cubed = z @ z.T / len(cells), squares @ squares.T / len(cells), (squares * z) @ z.T / len(cells)
    # The variance of each row's influence on a correlation, which needs no normal law.
    fourths = np.diag(both)
    variances = both - r * (cubed + cubed.T) + r * r / 4 * (fourths + fourths[:, None] + 2 * both)
    return Ties(columns, means, deviations, r, variances)


def joint_change(
    portrait: Portrait, cells: np.ndarray, names: Sequence[str], tested: set[int], level: float
) -> Joint | None:
    """None if there are too few rows, or under two columns that vary."""
    old = portrait.ties
    if min(len(cells), portrait.rows) < FEWEST_ROWS:
        return None
    new = ties_of(portrait.columns, cells, old.columns)
    kept = np.flatnonzero((old.deviations > 0) & (new.deviations > 0) & np.isin(old.columns, list(tested)))
    if len(kept) < 2:
        return None
    noise = (1 / portrait.rows + 1 / len(cells)) * max(portrait.columns[at].clumping for at in old.columns[kept])
    move = (new.means - old.means)[kept] / old.deviations[kept]
    # Correlations from few rows look tighter than they are, which the ridge allows for.
    links = old.correlations[np.ix_(kept, kept)] + (RIDGE + 2 * len(kept) / portrait.rows) * np.eye(len(kept))
    square = float(move @ np.linalg.solve(links, move))
    moved = 2 * float(chdtrc(len(kept), square / noise))
    distance = float(np.sqrt(max(square - len(kept) * noise, 0)))

    first, second = (kept[side] for side in np.triu_indices(len(kept), 1))
    before, after = old.correlations[first, second], new.correlations[first, second]
    variances = np.maximum(np.maximum(old.variances, new.variances)[first, second], 0.01)
    sizes = np.abs(after - before)
    chances = 2 * len(sizes) * erfc(sizes / np.sqrt(2 * variances * noise))
    changed = [at for at in np.argsort(-sizes) if chances[at] < level and sizes[at] >= LEAST_CHANGE][:MOST_PAIRS]
    pairs = tuple(
        Pair((names[old.columns[first[at]]], names[old.columns[second[at]]]), float(before[at]), float(after[at]))
        for at in changed
    )
    return Joint(min(moved, float(chances.min()), 1.0), distance, moved < level and distance >= LEAST_MOVE, pairs)
