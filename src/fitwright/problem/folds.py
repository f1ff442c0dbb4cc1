"""Which rows each model learns from, and which rows judge it."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from fitwright.problem.target import Target
from fitwright.problem.validation import Method

JUDGED_FORWARD = 0.4  # the latest share of the rows
GROUP_PARTS = 4  # with groups as well as time, a fold is judged on one such part and learns from the others
FEW_ROWS = 5000  # then every such part is judged at each step
FEWEST_TO_LEARN = 3


@dataclass(frozen=True)
class Fold:
    train: np.ndarray  # in random order, so that any leading part is a fair sample
    valid: np.ndarray
    counts: np.ndarray | None = None  # how often each training row was drawn


@dataclass(frozen=True)
class Folding:
    """Rows are dealt into `parts`, and the first `trained` of them each judge one model."""

    parts: int
    trained: int
    most_rows: int  # that one model learns from
    seed: int
    method: Method = Method.KFOLD
    repeats: int = 1  # dealings or draws for each trial
    gap: float = 0.0  # of time, between the rows that teach and those that judge
    refits: bool = False  # a last fold learns from every row, is judged by none, and alone is served

    @property
    def repeatable(self) -> bool:
        """Whether every row is judged, so that models from another dealing can join the same blend."""
        return self.parts == self.trained and self.method in (Method.KFOLD, Method.STRATIFIED)

    @property
    def models(self) -> int:
        return self.trained * self.repeats + self.refits

    def split(self, rows: np.ndarray, target: Target, repeat: int = 0) -> list[Fold]:
        random = np.random.default_rng([self.seed, repeat])
        folds, shuffled = [], rows
        for _ in range(self.repeats):
            shuffled = random.permutation(rows)
            if target.times is not None:
                folds += self._forward(shuffled, target.take(shuffled), random)
            elif self.method is Method.BOOTSTRAP:
                folds.append(self._drawn(shuffled, target.take(shuffled), random))
            else:
                folds += self._dealt(shuffled, target.take(shuffled), random)
        return [*folds, Fold(self._latest(shuffled, target.take(shuffled)), rows[:0])] if self.refits else folds

    def _dealt(self, rows: np.ndarray, target: Target, random: np.random.Generator) -> list[Fold]:
        parts, folds = deal(target, self.parts, random, self.method is Method.STRATIFIED), []
        for part in range(self.trained):
            train = rows[parts != part]
            if len(train) > self.most_rows:
                # Each model takes a different stretch, so that together they see as many rows as they can.
                start = part * len(rows) // self.trained
                train = np.roll(rows, -start)[np.roll(parts, -start) != part][: self.most_rows]
            folds.append(Fold(train, np.sort(rows[parts == part])))
        return folds

    def _drawn(self, rows: np.ndarray, target: Target, random: np.random.Generator) -> Fold:
        leaders, groups = target.leaders()
        counts = np.ones(len(leaders), np.intp)
        while counts.all():
            counts = np.bincount(random.integers(len(leaders), size=len(leaders)), minlength=len(leaders))
        drawn = np.flatnonzero(counts[groups])[: self.most_rows]
        return Fold(rows[drawn], np.sort(rows[counts[groups] == 0]), counts[groups][drawn])

    def _forward(self, rows: np.ndarray, target: Target, random: np.random.Generator) -> list[Fold]:
        assert target.times is not None
        times, folds = target.times, []
        share = 1 / self.parts if self.method is Method.HOLDOUT else JUDGED_FORWARD
        starts = [_start_of_latest(times, share * left / self.trained) for left in range(self.trained, 0, -1)]
        parts = None if target.groups is None else deal(target, min(GROUP_PARTS, len(target.leaders()[0])), random)
        for number, (start, end) in enumerate(pairwise([*np.unique(starts), np.inf])):
            earlier, step = times < start - self.gap, (times >= start) & (times < end)
            present = [] if parts is None else np.unique(parts[step]).tolist()
            sides = [(earlier & (parts != each), step & (parts == each)) for each in present]
            if len(rows) > FEW_ROWS and sides:
                sides = [sides[number % len(sides)]]
            for train, valid in sides or [(earlier, step)]:
                if valid.any() and np.count_nonzero(train) >= FEWEST_TO_LEARN:
                    folds.append(Fold(self._latest(rows[train], target.take(train)), np.sort(rows[valid])))
        return folds

    def _latest(self, rows: np.ndarray, target: Target) -> np.ndarray:
        if target.times is None or len(rows) <= self.most_rows:
            return rows[: self.most_rows]
        return rows[np.sort(np.argpartition(-target.times, self.most_rows)[: self.most_rows])]


def _start_of_latest(times: np.ndarray, share: float) -> float:
    """Rows of one moment are never parted, and the earliest moment is left to learn from."""
    start = np.quantile(times, 1 - share, method="higher")
    return float(start if start > times.min() else times[times > start].min(initial=np.inf))


def _strata(target: Target, of_numbers: bool = False) -> np.ndarray | None:
    """Sorted by these, alike rows are neighbours. A row with several labels goes by its rarest."""
    if not target.classes:
        return target.columns()[:, 0] if of_numbers else None
    if target.is_several:
        return np.where(target.values, target.values.sum(axis=0), len(target) + 1).min(axis=1)
    return target.values.astype(np.uint16)


def _of_leaders(target: Target) -> tuple[Target, np.ndarray]:
    leaders, groups = target.leaders()
    return Target(target.values[leaders], target.classes), groups


def deal(target: Target, parts: int, random: np.random.Generator, evens_numbers: bool = False) -> np.ndarray:
    """A part for each of the rows, which must be in random order. Each class is spread evenly."""
    if target.groups is not None:
        leaders, groups = _of_leaders(target)
        return deal(leaders, parts, random, evens_numbers)[groups]
    dealt = ((np.arange(len(target), dtype=np.int32) + int(random.integers(parts))) % parts).astype(np.int32)
    if (strata := _strata(target, evens_numbers)) is None:
        return dealt
    if not target.classes:  # or every dealing would be the same
        runs = np.arange(len(target)) // parts
        dealt = dealt[np.lexsort((random.random(len(target)), runs))]
    by_row = np.empty_like(dealt)
    by_row[np.argsort(strata, kind="stable")] = dealt
    return by_row


def stretches(times: np.ndarray, count: int) -> np.ndarray:
    """A number for each row, shared by about one `count`-th of them that are together in time."""
    return np.searchsorted(np.quantile(times, np.arange(1, count) / count, method="higher"), times, side="right")


def seal(target: Target, share: float, seed: int) -> np.ndarray:
    """A mask of the rows to keep from the search as a test."""
    if target.times is not None:
        return target.times >= _start_of_latest(target.times, share)
    if target.groups is not None:
        leaders, groups = _of_leaders(target)
        return seal(leaders, share, seed)[groups]
    shuffled = np.random.default_rng([seed, len(target)]).permutation(len(target))
    if (strata := _strata(target)) is not None:
        shuffled = shuffled[np.argsort(strata[shuffled], kind="stable")]
    mask = np.zeros(len(target), bool)
    mask[shuffled] = np.diff(np.floor(np.arange(len(target) + 1) * share + 0.5)) > 0
    return mask
