"""Columns that alone give the target away: leaks, or honest laws. The data cannot say which."""

from collections.abc import Iterable

import numpy as np

from fitwright.data.table import Table
from fitwright.problem.target import Target

SAMPLE_CELLS = 600_000
FEWEST_ROWS = 15
ROWS_OF_A_RARE_CLASS = 40
# The most that neighbours in a column may disagree on the target, as a share of what chance gives.
MOST_CLASS_NOISE = 0.06
MOST_NUMBER_NOISE = 0.02
MOST_BLANK_NOISE = 0.1
FEWEST_CHANCE_DISAGREEMENTS = 9  # with fewer, some column would separate a rare class by luck


def giveaways(table: Table, names: Iterable[str], target: Target, seed: int) -> dict[str, str]:
    """For each such column, how it gives the target away."""
    columns = table.schema.select(names).columns
    if table.rows < FEWEST_ROWS or not columns:
        return {}
    rows = _sample(target, int(np.clip(SAMPLE_CELLS // len(columns), 500, 20_000)), seed)
    sample = target.take(rows)
    scales = [] if target.classes else [sample.values, _ranks(sample.values)]
    found = {}
    for column in columns:
        values = table.values[column.name][rows]
        if _blanks_tell(np.isnan(values), sample):
            found[column.name] = "by where it is blank"
            continue
        pairs = _neighbours(values, is_category=column.level_count > 0)
        # A leak that is only partly filled in is a leak all the same.
        filled = pairs[:, ~np.isnan(values[pairs[0]])]
        for first, second in [pairs] if filled.size == pairs.size else [pairs, filled]:
            if len(first) >= max(len(rows) / 4, FEWEST_ROWS - 1) and (
                _classes_agree(sample, first, second) if target.classes else _numbers_agree(scales, first, second)
            ):
                found[column.name] = "by its values"
    return found


def _sample(target: Target, size: int, seed: int) -> np.ndarray:
    """Rows in random order, so that a sorted file shows no pattern among ties. No copies, and some of each class."""
    random = np.random.default_rng(seed)
    rows = np.arange(len(target)) if target.groups is None else target.leaders()[0]
    chosen = [random.choice(rows, min(size, len(rows)), replace=False)]
    if 0 < target.classes <= size // ROWS_OF_A_RARE_CLASS:
        counts = np.bincount(target.values[chosen[0]], minlength=target.classes)
        for rare in np.flatnonzero(counts < ROWS_OF_A_RARE_CLASS):
            chosen.append(random.permutation(rows[target.values[rows] == rare])[:ROWS_OF_A_RARE_CLASS])
    return random.permutation(np.unique(np.concatenate(chosen)))


def _ranks(values: np.ndarray) -> np.ndarray:
    ordered = np.sort(values)
    return (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")).astype(float)


def _neighbours(values: np.ndarray, is_category: bool) -> np.ndarray:
    """Pairs of rows that are adjacent in the column, among its filled cells and among its blank ones."""
    order = np.argsort(values)
    ordered = np.nan_to_num(values[order], nan=np.inf)
    alike = ordered[1:] == ordered[:-1]
    filled = np.isfinite(ordered[1:])
    if not is_category and 2 * np.count_nonzero(alike & filled) < np.count_nonzero(filled):
        alike = np.isinf(ordered[1:]) == np.isinf(ordered[:-1])
    return np.stack([order[:-1], order[1:]])[:, alike]


def _classes_agree(target: Target, first: np.ndarray, second: np.ndarray) -> bool:
    shares = np.bincount(target.values[first]) / len(first)
    by_chance = len(first) * (1 - shares @ shares)
    borders = np.count_nonzero(shares) - 1
    disagreements = np.count_nonzero(target.values[first] != target.values[second])
    allowed = MOST_CLASS_NOISE * by_chance + min(float(borders), float(0.15 * by_chance))
    return bool(by_chance >= FEWEST_CHANCE_DISAGREEMENTS and disagreements <= allowed)


def _numbers_agree(scales: list[np.ndarray], first: np.ndarray, second: np.ndarray) -> bool:
    # Both variances are of the paired rows, or a lone outlier would make all the others look alike.
    return any(
        np.mean((values[first] - values[second]) ** 2)
        < MOST_NUMBER_NOISE * 2 * min(values[first].var(), values[second].var())
        for values in scales
    )


def _blanks_tell(blank: np.ndarray, target: Target) -> bool:
    """Whether the blank cells, or the filled ones, are nearly the rows of one class or of one value."""
    blanks = np.count_nonzero(blank)
    if min(blanks, len(blank) - blanks) < 8:
        return False
    groups = target.values if target.classes else np.unique(target.values, return_inverse=True)[1]
    sizes = np.bincount(groups)
    for marked in (blank, ~blank):
        shared = np.bincount(groups[marked], minlength=len(sizes))
        mismatches = sizes + np.count_nonzero(marked) - 2 * shared
        if (mismatches <= MOST_BLANK_NOISE * np.minimum(sizes, len(blank) - sizes)).any():
            return True
        # Or they mark most of one class and hardly any other row, as a reason for leaving does.
        strays = np.count_nonzero(marked) - shared
        by_chance = (len(blank) - sizes) * np.mean(marked)
        is_pure = (strays <= 0.02 * np.minimum(by_chance, shared)) & (by_chance >= FEWEST_CHANCE_DISAGREEMENTS)
        if (is_pure & (2 * shared >= sizes)).any():
            return True
    return False
