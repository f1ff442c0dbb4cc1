"""What is left of the target once each column has had its say alone. Feature searches aim at it."""

from dataclasses import dataclass

import numpy as np

from fitwright.features.step import Matrix
from fitwright.problem.target import Target

MOST_DIRECTIONS = 4
MOST_COLUMNS = 40
RANKING_ROWS = 5000


def target_directions(target: Target) -> np.ndarray:
    """The target as at most a few centred columns: with many classes, the commonest and random mixtures.

    Many targets give their principal components.
    """
    if target.outputs <= MOST_DIRECTIONS:
        answers = target.columns()
    elif target.is_several:
        answers = target.columns()
        answers = (
            answers @ np.linalg.svd((answers - answers.mean(axis=0))[:2000], full_matrices=False)[2][:MOST_DIRECTIONS].T
        )
    else:
        mixtures = np.random.default_rng(0).choice([0.0, 1.0], (target.classes, MOST_DIRECTIONS))
        counts = np.bincount(target.values, minlength=target.classes)
        for direction, common in enumerate(np.argsort(-counts, kind="stable")[:MOST_DIRECTIONS]):
            if counts[common] > 0.1 * len(target):
                mixtures[:, direction] = np.arange(target.classes) == common
        answers = mixtures[target.values]
    return (answers - answers.mean(axis=0, dtype=np.float64)).astype(np.float64)


def quantile_bins(column: np.ndarray, count: int) -> np.ndarray:
    """A bin for each value, from 0 to `count`; gaps have the last one to themselves."""
    sample = np.sort(column[:512])
    sample = sample[: np.searchsorted(sample, np.nan)]
    edges = sample[np.arange(1, count) * len(sample) // count] if len(sample) else sample
    return np.searchsorted(np.append(edges, np.float32(np.inf)), column)


def bin_means(bins: np.ndarray, answers: np.ndarray, prior_rows: float = 5.0) -> np.ndarray:
    counts = np.bincount(bins) + prior_rows
    return np.stack([np.bincount(bins, answer) / counts for answer in answers.T], axis=1)


def explained(bins: np.ndarray, answers: np.ndarray) -> float:
    """The squared error that the bins' means remove beyond what chance would, in rows' worth."""
    counts = np.bincount(bins)
    removed = sum(float((np.bincount(bins, answer) ** 2 / np.maximum(counts, 1)).sum()) for answer in answers.T)
    return removed * len(bins) / (float(np.vdot(answers, answers)) + 1e-12) - 1.5 * np.count_nonzero(counts)


@dataclass(frozen=True)
class Residuals:
    values: np.ndarray  # (rows, directions)
    ranking: np.ndarray  # columns, the most telling first

    @classmethod
    def of(cls, matrix: Matrix, answers: np.ndarray) -> Residuals:
        """Backfits one step function for each of the most telling columns."""
        count = int(np.clip(np.sqrt(len(answers)) / 3, 4, 48))

        def binned(column: int, rows: slice) -> np.ndarray:
            values, levels = matrix.values[rows, column], matrix.levels[column]
            return np.fmin(values, levels).astype(np.intp) if levels else quantile_bins(values, count)

        head = slice(RANKING_ROWS)
        alone = [explained(binned(column, head), answers[head]) for column in range(len(matrix.levels))]
        columns = np.argsort(alone, kind="stable")[::-1][:MOST_COLUMNS]
        bins = [binned(column, slice(None)) for column in columns]
        left = answers.copy()
        effects = [np.zeros((part.max() + 1, answers.shape[1])) for part in bins]
        for _ in range(2):
            for index, part in enumerate(bins):
                left += effects[index].take(part, axis=0)
                effects[index] = bin_means(part, left, prior_rows=10.0)
                left -= effects[index].take(part, axis=0)
        strength = [
            float(np.bincount(part) @ (effect**2).sum(axis=1)) for part, effect in zip(bins, effects, strict=True)
        ]
        return cls(left, columns[np.argsort(strength, kind="stable")[::-1]])
