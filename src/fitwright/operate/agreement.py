"""Whether labels go with a model's answers, or with the way that they went in the latest accepted rows."""

from dataclasses import dataclass

import numpy as np

MOST_OUTPUTS = MOST_COLUMNS = 200
FEWEST_ROWS = 200
PLAIN = 0.3  # the correlation on other rows that makes a precedent worth citing


def agreement(truths: np.ndarray, guesses: np.ndarray) -> float:
    """Of their ranks, in deviations from what shuffled labels would give."""
    truths, guesses = _centred_ranks(truths[:, :MOST_OUTPUTS]), _centred_ranks(guesses[:, :MOST_OUTPUTS])
    variance = float(np.sum((truths.T @ truths) * (guesses.T @ guesses))) / max(len(truths) - 1, 1)
    return float(np.vdot(truths, guesses) / np.sqrt(variance)) if variance > 0 else 0.0


def _centred_ranks(columns: np.ndarray) -> np.ndarray:
    pairs = zip(np.sort(columns, axis=0).T, columns.T, strict=True)
    ranks = [
        np.searchsorted(ordered, each, "left") + np.searchsorted(ordered, each, "right") for ordered, each in pairs
    ]
    return np.array(ranks, np.float64).T - len(columns)


@dataclass(frozen=True)
class Precedent:
    """Which way each column has lately leaned the labels. A model that has gone stale can no longer tell."""

    leans: np.ndarray  # (columns, outputs)

    @classmethod
    def of(cls, numbers: np.ndarray, truths: np.ndarray) -> Precedent | None:
        """None unless the earlier half of these rows foretells the later half."""
        if len(numbers) < FEWEST_ROWS or not numbers.size:
            return None
        half = len(numbers) // 2
        foretold = cls._learned(numbers[:half], truths[:half]).agreement(numbers[half:], truths[half:])
        return cls._learned(numbers, truths) if foretold > PLAIN * np.sqrt(half) else None

    @classmethod
    def _learned(cls, numbers: np.ndarray, truths: np.ndarray) -> Precedent:
        ranks = _known_ranks(numbers)
        products = ranks.T @ ranks + 0.1 * len(ranks) * np.eye(ranks.shape[1])
        return cls(np.linalg.solve(products, ranks.T @ _centred_ranks(truths[:, :MOST_OUTPUTS])))

    def agreement(self, numbers: np.ndarray, truths: np.ndarray) -> float:
        return agreement(truths, _known_ranks(numbers) @ self.leans)


def _known_ranks(numbers: np.ndarray) -> np.ndarray:
    """From -1 to 1, with gaps together at the bottom."""
    return _centred_ranks(np.nan_to_num(numbers[:, :MOST_COLUMNS], nan=-np.inf)) / len(numbers)
