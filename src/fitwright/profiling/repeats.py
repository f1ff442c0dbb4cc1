"""Rows with the same inputs: duplicates if their answers agree too, and contradictions if not."""

from dataclasses import dataclass

import numpy as np

from fitwright.problem.copies import row_hashes

CITED_SETS, CITED_ROWS = 3, 4
TELLING_COLUMNS = 3
BEYOND_CHANCE = 4  # times as many as independent columns would give


@dataclass(frozen=True)
class Repeats:
    rows: int = 0
    examples: tuple[tuple[int, ...], ...] = ()  # sets of rows, counted from 1 below the header
    is_by_chance: bool = False  # the columns are so coarse that different cases look alike


def repeats(columns: list[tuple[float, np.ndarray]], truth: np.ndarray | None) -> tuple[Repeats, Repeats]:
    """The rows that copy an earlier one, and those among whose copies the answers differ.

    Each column comes with the chance that two rows agree in it.
    """
    if not columns:
        return Repeats(), Repeats()
    chances, values = zip(*sorted(columns, key=lambda each: each[0]), strict=True)
    count = len(values[0])
    # The most varied columns rule out nearly every row, at a fraction of the cost.
    rows = _shared(row_hashes(values[:TELLING_COLUMNS]))
    inputs = row_hashes(each[rows] for each in values)
    rows, inputs = rows[shared := _shared(inputs)], inputs[shared]
    sets = np.unique(inputs, return_inverse=True)[1]
    # Every row agrees with itself, which is no chance.
    by_chance = count**2 / 2 * float(np.prod(np.maximum(np.array(chances) - 1 / count, 0)))
    is_coarse = len(rows) - (int(sets.max(initial=-1)) + 1) < BEYOND_CHANCE * by_chance
    if truth is None:
        return _found(rows, sets, len(rows) - len(np.unique(sets)), is_coarse), Repeats()
    answers = truth[rows].reshape(len(rows), truth[0].size)
    wholes = row_hashes([sets, *answers.T])
    copies, known = _shared(wholes), np.flatnonzero(~np.isnan(answers).any(axis=1))
    firsts = known[np.unique(wholes[known], return_index=True)[1]]
    differing = np.sort(firsts[_shared(sets[firsts])])
    involved = int(np.isin(sets[known], sets[differing]).sum())
    return (
        _found(rows[copies], wholes[copies], len(copies) - len(np.unique(wholes[copies])), is_coarse),
        _found(rows[differing], sets[differing], involved, is_coarse),
    )


def _shared(keys: np.ndarray) -> np.ndarray:
    """The places of the keys that occur more than once."""
    ordered = np.sort(keys)
    return np.flatnonzero(np.isin(keys, np.unique(ordered[1:][ordered[1:] == ordered[:-1]])))


def _found(rows: np.ndarray, keys: np.ndarray, count: int, is_by_chance: bool) -> Repeats:
    firsts = np.sort(np.unique(keys, return_index=True)[1])[:CITED_SETS]
    examples = tuple(tuple((rows[keys == keys[first]][:CITED_ROWS] + 1).tolist()) for first in firsts)
    return Repeats(count, examples, bool(is_by_chance and count))
