"""What the training rows were like, in counts and correlations, so that drift can be told without them."""

from dataclasses import dataclass

import numpy as np

from fitwright.features.step import require, shaped, within

LEAST_SKILL = 0.05


@dataclass(frozen=True, eq=False)
class Histogram:
    cuts: np.ndarray  # between the stretches of a number; empty for levels
    counts: np.ndarray  # of each stretch or level, and last of gaps
    clumping: float = 1.0  # how many rows tell as much as one independent row, where rows come in groups

    @property
    def is_ordered(self) -> bool:
        return len(self.cuts) > 0

    @property
    def gap(self) -> int:
        return len(self.counts) - 1

    def codes(self, values: np.ndarray) -> np.ndarray:
        """Where there are more levels than bins, some share one."""
        if self.is_ordered:
            codes = np.searchsorted(self.cuts, values, "right")
        else:
            codes = np.nan_to_num(values).astype(np.intp) % self.gap
        return np.where(np.isnan(values), self.gap, codes)

    def counted(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.codes(values), minlength=len(self.counts))

    def check(self) -> None:
        require(shaped(self.cuts, np.float64, -1), shaped(self.counts, np.int64, -1), self.clumping >= 1)
        require(self.gap == len(self.cuts) + 1 if self.is_ordered else self.gap > 0, within(self.counts, 0, 2**40))


@dataclass(frozen=True, eq=False)
class Ties:
    """How some columns go together, by scores that stand for their values."""

    columns: np.ndarray
    means: np.ndarray
    deviations: np.ndarray
    correlations: np.ndarray
    variances: np.ndarray  # of each correlation, times the rows


@dataclass(frozen=True, eq=False)
class Misses:
    """How wrong the model usually is on a held-out row, from 0 to 1."""

    usual: float
    deviation: float
    constant: float  # the usual miss of the constant baseline
    scales: np.ndarray  # of each numeric target
    errors: np.ndarray  # (stretches, numeric targets): the distribution of errors, in halves of a row's interval


@dataclass(frozen=True, eq=False)
class Portrait:
    rows: int
    columns: tuple[Histogram, ...]  # for each of the schema's
    ties: Ties
    answers: tuple[Histogram, ...]  # of held-out answers
    moments: np.ndarray  # (2, outputs): their means and deviations
    misses: Misses | None = None

    @property
    def is_skilled(self) -> bool:
        """Whether the model does clearly better than a constant, or may."""
        return not self.misses or self.misses.usual < (1 - LEAST_SKILL) * self.misses.constant

    def check(self, columns: int, outputs: int, numeric_targets: int) -> None:
        ties, count = self.ties, self.ties.columns.size
        require(self.rows > 0, len(self.columns) == columns, shaped(self.moments, np.float64, 2, outputs))
        for histogram in (*self.columns, *self.answers):
            histogram.check()
        require(shaped(ties.columns, np.int64, count), within(ties.columns, 0, columns))
        require(*(shaped(each, np.float64, count) for each in (ties.means, ties.deviations)))
        require(*(shaped(each, np.float64, count, count) for each in (ties.correlations, ties.variances)))
        if misses := self.misses:
            require(shaped(misses.scales, np.float64, numeric_targets), len(misses.errors) > 0)
            require(shaped(misses.errors, np.float64, -1, numeric_targets))
