"""Rows that were copied. Split at random, a copy would be judged by a model that has learned its twin."""

from collections.abc import Iterable

import numpy as np

LEAST_SHARE = 0.01
FEWEST_DISTINCT = 20
MOST_BOOKKEEPING_VALUES = 12
MOST_BY_CHANCE = 0.25  # of the repeats; beyond it the columns are coarse, and new rows will repeat old ones too


def copy_groups(columns: list[np.ndarray], answers: np.ndarray) -> np.ndarray | None:
    """A number for each row, shared by rows with the same inputs. None if copies are too few to matter."""
    if (groups := _exact_groups(columns, answers)) is not None:
        return groups
    # Copies may differ in a bookkeeping column of a few values, such as the file that they came from.
    fine = [column for column in columns if len(np.unique(column[:: -(-len(column) // 500)])) > MOST_BOOKKEEPING_VALUES]
    if not max(2, len(columns) / 2) <= len(fine) < len(columns) or (groups := _exact_groups(fine, answers)) is None:
        return None
    agreeing = _repeats(row_hashes([answers, groups.astype(np.float64)])) / _repeats(groups)
    return groups if agreeing > 0.98 else None


def _exact_groups(columns: list[np.ndarray], answers: np.ndarray) -> np.ndarray | None:
    rows = len(answers)
    # A few columns usually show that there are no copies, at a fraction of the cost.
    for some in (columns[:3], columns):
        if _repeats(row_hashes([answers, *some])) < LEAST_SHARE * rows:
            return None
    distinct, groups = np.unique(row_hashes(columns), return_inverse=True)
    random = np.random.default_rng(0)
    by_chance = _repeats(row_hashes(random.permutation(column) for column in columns))
    if len(distinct) < FEWEST_DISTINCT or by_chance > MOST_BY_CHANCE * (rows - len(distinct)):
        return None
    return groups


def row_hashes(columns: Iterable[np.ndarray]) -> np.ndarray:
    """A model's sketch depends on these, so they must stay as they are."""
    hashes = np.zeros(1, np.uint64)
    for column in columns:
        # Adding 0 turns -0 into 0.
        bits = np.where(np.isnan(column), np.inf, np.add(column, 0, dtype=np.float64)).view(np.uint64)
        hashes = (hashes ^ (hashes >> np.uint64(29)) ^ bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    return hashes


def _repeats(hashes: np.ndarray) -> int:
    hashes = np.sort(hashes)
    return int(np.count_nonzero(hashes[1:] == hashes[:-1]))
