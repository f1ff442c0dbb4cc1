"""Which rows each model learns from, and which rows judge it."""

from dataclasses import dataclass

import numpy as np

from fitwright.problem.target import Target


@dataclass(frozen=True)
class Fold:
    train: np.ndarray  # in random order, so that any leading part is a fair sample
    valid: np.ndarray


@dataclass(frozen=True)
class Folding:
    """Rows are dealt into `parts`, and the first `trained` of them each judge one model."""

    parts: int
    trained: int
    most_rows: int  # that one model learns from
    seed: int

    @property
    def repeatable(self) -> bool:
        """Whether every row is judged, so that models from another dealing can join the same blend."""
        return self.parts == self.trained

    def split(self, rows: np.ndarray, target: Target, repeat: int = 0) -> list[Fold]:
        random = np.random.default_rng([self.seed, repeat])
        shuffled = random.permutation(rows)
        parts = deal(target.take(shuffled), self.parts, random)
        folds = []
        for part in range(self.trained):
            train = shuffled[parts != part]
            if len(train) > self.most_rows:
                # Each model takes a different stretch, so that together they see as many rows as they can.
                start = part * len(shuffled) // self.trained
                train = np.roll(shuffled, -start)[np.roll(parts, -start) != part][: self.most_rows]
            folds.append(Fold(train, np.sort(shuffled[parts == part])))
        return folds


def deal(target: Target, parts: int, random: np.random.Generator) -> np.ndarray:
    """A part for each of the rows, which must be in random order. Each class is spread evenly."""
    if target.groups is not None:
        leaders, groups = target.leaders()
        return deal(Target(target.values[leaders], target.classes), parts, random)[groups]
    dealt = ((np.arange(len(target), dtype=np.int32) + int(random.integers(parts))) % parts).astype(np.int32)
    if not target.classes:
        return dealt
    by_row = np.empty_like(dealt)
    by_row[np.argsort(target.values.astype(np.uint16), kind="stable")] = dealt
    return by_row


def seal(target: Target, share: float, seed: int) -> np.ndarray:
    """A mask of the rows to keep from the search as a test."""
    if target.groups is not None:
        leaders, groups = target.leaders()
        return seal(Target(target.values[leaders], target.classes), share, seed)[groups]
    shuffled = np.random.default_rng([seed, len(target)]).permutation(len(target))
    if target.classes:
        shuffled = shuffled[np.argsort(target.values[shuffled], kind="stable")]
    mask = np.zeros(len(target), bool)
    mask[shuffled] = np.diff(np.floor(np.arange(len(target) + 1) * share + 0.5)) > 0
    return mask
