"""Columns that alone give the target away: leaks, or honest laws. The data cannot say which."""

from collections.abc import Iterable

import numpy as np

from fitwright.data.table import Table
from fitwright.problem.target import Target

SAMPLE_CELLS = 600_000
FEWEST_ROWS = 15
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
        first, second = _neighbours(values, is_category=column.level_count > 0)
        if len(first) < len(rows) / 2:
            continue
        if _classes_agree(sample, first, second) if target.classes else _numbers_agree(scales, first, second):
            found[column.name] = "by its values"
    return found


def _sample(target: Target, size: int, seed: int) -> np.ndarray:
    """Rows in random order, so that a file sorted by its target shows no pattern among ties."""
    return np.random.default_rng(seed).choice(len(target), min(size, len(target)), replace=False)


def _ranks(values: np.ndarray) -> np.ndarray:
    ordered = np.sort(values)
    return (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")).astype(float)


def _neighbours(values: np.ndarray, is_category: bool) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of rows that are adjacent in the column, among its filled cells and among its blank ones."""
    order = np.argsort(values)
    ordered = np.nan_to_num(values[order], nan=np.inf)
    alike = ordered[1:] == ordered[:-1]
    if not is_category and np.mean(alike) < 0.5:
        alike = np.isinf(ordered[1:]) == np.isinf(ordered[:-1])
    return order[:-1][alike], order[1:][alike]


def _classes_agree(target: Target, first: np.ndarray, second: np.ndarray) -> bool:
    shares = np.bincount(target.values) / len(target)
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
    return False
