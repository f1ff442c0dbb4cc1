"""The mean target of each category, or of each pair of values (target encoding)."""

from dataclasses import dataclass
from itertools import combinations
from typing import ClassVar

import numpy as np

from fitwright.compiling import compiled
from fitwright.features.residuals import Residuals, target_directions
from fitwright.features.step import Matrix, partitions, require, shaped, starts_of, within
from fitwright.problem.target import Target

INNER_FOLDS = 10
LEAST_ROWS = 2  # the mean of a group of one would be that row's own answer
MOST_CELLS = (1 << 18) - 5  # of one cross's table of counts
SCORING_ROWS = 30_000
FEWEST_CROSSED = 16  # values in one column of a pair; learners find smaller interactions by themselves


@dataclass(frozen=True)
class GroupMeans:
    """Appends shrunken group means. Training rows of small groups get means computed without them."""

    least_levels: int = 8
    crosses: int = 0  # how many pairs of columns, and numbers taken as categories, may be added

    def fit(self, matrix: Matrix, target: Target, seed: int) -> tuple[MeanTables | None, Matrix]:
        plain = [column for column, levels in enumerate(matrix.levels) if levels >= self.least_levels]
        if not plain and not self.crosses:
            return None, matrix
        answers = target_directions(target)
        encodings = [_encode(matrix.values, (column, column), answers) for column in plain]
        if self.crosses:
            left = Residuals.of(matrix, answers)
            for pair in _promising_pairs(matrix, left, self.crosses):
                encodings.append(_encode(matrix.values, pair, left.values))
        if not encodings:
            return None, matrix
        pairs, keys, means, trained = zip(*encodings, strict=True)
        starts = starts_of([len(part) for part in keys])
        fitted = MeanTables(np.array(pairs, np.int32), starts, np.concatenate(keys), np.concatenate(means))
        values = np.concatenate([matrix.values, *trained], axis=1)
        return fitted, Matrix(values, matrix.levels + (0,) * (values.shape[1] - len(matrix.levels)))


def _encode(
    values: np.ndarray, pair: tuple[int, int], answers: np.ndarray
) -> tuple[tuple[int, int], np.ndarray, np.ndarray, np.ndarray]:
    """The pair, its groups' keys and means, and the cross-fitted means of the training rows."""
    keys, groups = np.unique(_keys(values, *pair), return_inverse=True)
    cells = groups * INNER_FOLDS + np.arange(len(groups)) % INNER_FOLDS
    counts = np.bincount(cells, minlength=len(keys) * INNER_FOLDS)
    group_counts = np.bincount(groups)
    other_counts = group_counts[groups] - counts[cells]
    # A tree could single out a large group, and would read a row's own answer from the jitter of cross-fitting.
    is_large = group_counts[groups] >= max(30, len(groups) / 200)
    means = np.empty((len(keys), answers.shape[1]), np.float32)
    trained = np.empty(answers.shape, np.float32)
    for index, answer in enumerate(answers.T):
        sums, group_sums = np.bincount(cells, answer, len(counts)), np.bincount(groups, answer)
        prior_rows = _prior_rows(group_counts, group_sums, answer)
        means[:, index] = group_sums / (group_counts + prior_rows)
        others = (group_sums[groups] - sums[cells]) / (other_counts + prior_rows)
        trained[:, index] = np.where(is_large, means[groups, index], others * (other_counts >= LEAST_ROWS))
    shared = group_counts >= LEAST_ROWS
    return pair, keys[shared], means[shared], trained


def _prior_rows(counts: np.ndarray, sums: np.ndarray, answer: np.ndarray) -> float:
    """Empirical Bayes: the variance within groups over the variance between them."""
    total = float(answer @ answer) / len(answer)
    pairs = np.maximum(counts - 1, 1)
    squares = total * counts
    between = float(((sums**2 - squares) / pairs)[counts > 1].sum()) / len(answer)
    return float(np.clip((total - between) / max(between, 1e-12), 1, 50))


def _promising_pairs(matrix: Matrix, left: Residuals, most: int) -> list[tuple[int, int]]:
    """Pairs whose groups explain what the columns one by one do not. A column may pair with itself."""
    values, answers = matrix.values[:SCORING_ROWS], left.values[:SCORING_ROWS].copy()
    coded: dict[int, tuple[np.ndarray, int]] = {}
    for column in left.ranking[:40]:
        distinct, codes = np.unique(values[:, column], return_inverse=True)
        if 1 < len(distinct) <= len(values) / 3 and len(coded) < 14:
            coded[int(column)] = codes, len(distinct)

    def groups(pair: tuple[int, int]) -> np.ndarray:
        (first, _), (second, size) = coded[pair[0]], coded[pair[1]]
        return first if pair[0] == pair[1] else (first * size + second) % MOST_CELLS

    # Two numbers interact smoothly, which the learners capture better than a table of groups does.
    pairs = [(a, b) for a, b in combinations(coded, 2) if matrix.levels[a] or matrix.levels[b]]
    pairs += [(column, column) for column in coded if not matrix.levels[column]]
    candidates = [(a, b) for a, b in pairs if max(coded[a][1], coded[b][1]) >= FEWEST_CROSSED]
    chosen: list[tuple[int, int]] = []
    while candidates and len(chosen) < most:
        fits = [_leave_one_out(groups(pair), answers) for pair in candidates]
        order = np.argsort([-gain for gain, _ in fits], kind="stable")
        gain, explained = fits[order[0]]
        if gain < 12 or gain < 0.001 * len(answers):
            break
        chosen.append(candidates[order[0]])
        answers -= explained
        candidates = [candidates[index] for index in order[1 : 3 * most] if fits[index][0] > 6]
    return chosen


def _leave_one_out(groups: np.ndarray, answers: np.ndarray) -> tuple[float, np.ndarray]:
    """The squared error that the other rows of each row's group remove, in rows' worth, and their guess."""
    counts = np.bincount(groups)[groups] + 3.0
    guess = np.stack([(np.bincount(groups, answer)[groups] - answer) / counts for answer in answers.T], axis=1)
    agreement = max(float(np.vdot(guess, answers)), 0.0)
    slope = agreement / (float(np.vdot(guess, guess)) + 1e-12)
    return slope * agreement * len(answers) / (float(np.vdot(answers, answers)) + 1e-12), slope * guess


@dataclass(frozen=True, eq=False)
class MeanTables:
    name: ClassVar[str] = "group_means"
    pairs: np.ndarray
    starts: np.ndarray
    keys: np.ndarray  # sorted within each pair's run
    means: np.ndarray  # a group that is not listed gets 0, the overall mean

    def apply(self, values: np.ndarray) -> np.ndarray:
        out = np.zeros((len(values), values.shape[1] + len(self.pairs) * self.means.shape[1]), np.float32)
        _look_up(values, self.pairs, self.starts, self.keys, self.means, out)
        return out

    def width(self, inputs: int) -> int:
        require(
            shaped(self.pairs, np.int32, -1, 2),
            within(self.pairs, 0, inputs),
            shaped(self.keys, np.int64, -1),
        )
        require(
            shaped(self.means, np.float32, len(self.keys), -1),
            partitions(self.starts, len(self.pairs), len(self.keys)),
        )
        return inputs + len(self.pairs) * self.means.shape[1]

    def nanoseconds(self) -> float:
        return 150.0 * len(self.pairs)


@compiled
def _key(first: float, second: float) -> np.int64:
    """The bits of two float32 values. All gaps are one value, and so are 0 and -0."""
    high = np.float32(first + np.float32(0)).view(np.int32) if first == first else -1
    low = np.float32(second + np.float32(0)).view(np.int32) if second == second else -1
    return (np.int64(high) << 32) + np.int64(low)


def _keys(values: np.ndarray, first: int, second: int) -> np.ndarray:
    keys = np.empty(len(values), np.int64)
    _fill_keys(values, first, second, keys)
    return keys


@compiled
def _fill_keys(values: np.ndarray, first: int, second: int, keys: np.ndarray) -> None:
    for row in range(len(values)):
        keys[row] = _key(values[row, first], values[row, second])


@compiled
def _look_up(
    values: np.ndarray,
    pairs: np.ndarray,
    starts: np.ndarray,
    keys: np.ndarray,
    means: np.ndarray,
    out: np.ndarray,
) -> None:
    inputs, each = values.shape[1], means.shape[1]
    for row in range(len(values)):
        for column in range(inputs):
            out[row, column] = values[row, column]
        for pair in range(len(pairs)):
            key = _key(values[row, pairs[pair, 0]], values[row, pairs[pair, 1]])
            low, count = starts[pair], starts[pair + 1] - starts[pair]
            while count > 1:
                half = count >> 1
                low += half * (keys[low + half] <= key)
                count -= half
            if count and keys[low] == key:
                for index in range(each):
                    out[row, inputs + pair * each + index] = means[low, index]
