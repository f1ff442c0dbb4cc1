"""The fewest columns that predict a target about as well as any do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from fitwright.features.step import Matrix, require, shaped
from fitwright.problem.target import Target

FOREST, TREE, FORWARD, BACKWARD, FILTERS = "forest", "tree", "forward", "backward", "filters"
METHODS = [FOREST, TREE, FORWARD, BACKWARD, FILTERS]
MOST_ROWS = 5000
SHORTLIST, PATIENCE = 6, 3

Columns = tuple[int, ...]
Losses = Callable[[Columns], np.ndarray]  # the held-out loss of each row, with only these columns


@dataclass(frozen=True)
class Filters:
    gaps: float = 0.95  # the share of blanks above which a column goes
    sameness: float = 0.999  # and that of its commonest value
    correlation: float = 0.98  # and its rank correlation with one that stays

    def dropped(self, matrix: Matrix, merits: np.ndarray | None = None) -> dict[int, tuple[str, int]]:
        """Why each goes: "gaps", "sameness", or "twin" with the one that stays. That has more merit, or fewer gaps."""
        values, dropped = matrix.values[: 4 * MOST_ROWS], {}
        gaps = np.isnan(values).mean(axis=0)
        for at, cells in enumerate(values.T):
            if gaps[at] > self.gaps or gaps[at] == 1:
                dropped[at] = "gaps", -1
            elif np.unique(cells, return_counts=True)[1].max() >= min(self.sameness * len(cells) + 0.5, len(cells)):
                dropped[at] = "sameness", -1
        order = [
            at for at in np.argsort(gaps if merits is None else -merits, kind="stable").tolist() if at not in dropped
        ]
        ranks, kept = np.zeros((len(order), min(len(values), MOST_ROWS)), np.float32), list[int]()
        for at in order:
            own = _unit_ranks(values[:MOST_ROWS, at], bool(matrix.levels[at] > 2))
            likeness = np.abs(ranks[: len(kept)] @ own)
            if len(kept) and likeness.max() > self.correlation + 1e-6:
                dropped[at] = "twin", kept[int(likeness.argmax())]
            else:
                ranks[len(kept)] = own
                kept.append(at)
        return dropped


def _unit_ranks(cells: np.ndarray, is_category: bool) -> np.ndarray:
    """Centred, with a length of 1. Levels are ranked as they first come, so that two spellings of one column agree."""
    known = ~np.isnan(cells)
    _, firsts, codes, counts = np.unique(cells[known], return_index=True, return_inverse=True, return_counts=True)
    places = np.sin(1.0 + firsts) if is_category else counts.cumsum() - counts / 2
    ranks = np.zeros(len(cells), np.float32)
    ranks[known] = places[codes] - (places[codes].mean() if known.any() else 0)
    return ranks / (np.linalg.norm(ranks) + 1e-30)


def importances(matrix: Matrix, target: Target, method: str, seed: int) -> np.ndarray:
    """Impurity that each column removes, less what a shuffled copy does: trees favour columns with many values."""
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.tree import DecisionTreeRegressor

    rows = int(np.clip(1e5 / len(matrix.levels), 500, MOST_ROWS))
    values, target, random = matrix.values[:rows], target.take(slice(rows)), np.random.default_rng(seed)
    answers = target.columns()
    answers = answers if answers.shape[1] <= 16 else answers @ random.normal(size=(answers.shape[1], 16))
    leaf = max(len(values) // 500, 2)
    if method == TREE:
        model = DecisionTreeRegressor(min_samples_leaf=2 * leaf, random_state=seed)
    else:
        share = min(max(0.3, 3 / values.shape[1]), 30 / values.shape[1] ** 0.8, 1.0)
        model = RandomForestRegressor(40, max_features=share, min_samples_leaf=leaf, max_samples=0.6, random_state=seed)
    both = np.hstack([values, values[random.permutation(len(values))]])
    found = model.fit(both, answers if answers.shape[1] > 1 else answers[:, 0], target.weights).feature_importances_
    return found[: values.shape[1]] - found[values.shape[1] :]


@dataclass
class Path:
    """The sets of columns that were tried. `may_go_on` is asked before each that is not needed for an answer."""

    losses_of: Losses
    may_go_on: Callable[[int], bool]
    tried: dict[Columns, np.ndarray] = field(default_factory=dict)
    steps: list[Columns] = field(default_factory=list)
    was_cut: bool = False

    def loss(self, columns: Sequence[int]) -> float:
        if (key := tuple(sorted(columns))) not in self.tried:
            self.tried[key] = self.losses_of(key)
        return float(self.tried[key].mean())

    def take(self, columns: Sequence[int]) -> None:
        self.loss(columns)
        self.steps.append(tuple(sorted(columns)))

    @property
    def has_time(self) -> bool:
        self.was_cut |= not self.may_go_on(len(self.tried))
        return not self.was_cut

    @property
    def best(self) -> Columns:
        return min(self.steps, key=self.loss)

    def noise(self, columns: Columns) -> float:
        """The standard error of its difference from the best."""
        differences = self.tried[columns] - self.tried[self.best]
        return float(differences.std() / np.sqrt(len(differences)))

    def is_good(self, columns: Columns) -> bool:
        return self.loss(columns) <= self.loss(self.best) + self.noise(columns) + 1e-9

    @property
    def chosen(self) -> Columns:
        return min(filter(self.is_good, self.steps), key=lambda each: (len(each), self.loss(each)))

    def search(self, ranked: list[int], method: str) -> None:
        """`ranked` has the most promising first."""
        self.take(ranked)
        if method == FORWARD:
            self._forward(ranked)
        else:
            self._by_rank(ranked, is_rough=method == BACKWARD)
        if method != TREE and method != FORWARD:
            self._backward([each for each in ranked if each in self.chosen], SHORTLIST if method == BACKWARD else 2)

    def _by_rank(self, ranked: list[int], is_rough: bool) -> None:
        """Eliminating hundreds of columns one by one would take too long, so the least promising go in droves."""
        size = len(ranked)
        while size > (4 * SHORTLIST if is_rough else 1) and self.has_time:
            size = min(int(size * (0.5 if size > 40 else 0.75)), size - 1)
            self.take(ranked[:size])
            if not any(map(self.is_good, self.steps[-PATIENCE:])):
                break

    def _forward(self, ranked: list[int]) -> None:
        chosen, left, idle = list[int](), list(ranked), 0
        while left and idle < PATIENCE and self.has_time:
            # Those that have just failed go to the back, so that every column gets its turn.
            offered = sorted(left[:SHORTLIST], key=lambda each: self.loss([*chosen, each]))
            is_gain = not chosen or self.loss([*chosen, offered[0]]) < self.loss(chosen)
            idle = 0 if is_gain else idle + 1
            left = [*offered[1 : SHORTLIST // 2], *left[SHORTLIST:], *offered[SHORTLIST // 2 :]]
            chosen.append(offered[0])
            self.take(chosen)

    def _backward(self, kept: list[int], width: int) -> None:
        misses = 0
        while len(kept) > 1 and misses < (PATIENCE if width > 2 else 1) and self.has_time:
            offered = sorted(kept[-width:], key=lambda each: self.loss([other for other in kept if other != each]))
            kept = [*offered[: width // 2 : -1], *kept[:-width], *offered[width // 2 : 0 : -1]]
            self.take(kept)
            misses = 0 if self.is_good(self.steps[-1]) else misses + 1


@dataclass(frozen=True)
class Selection:
    """As a step, it blanks out the others, so that every column keeps its place."""

    method: str = FILTERS
    scorer: Callable[[Matrix, Target, int], Losses] | None = None
    most_tries: int = 30

    def fit(self, matrix: Matrix, target: Target, seed: int) -> tuple[Kept, Matrix]:
        merits = None if self.method == FILTERS else importances(matrix, target, self.method, seed)
        dropped = Filters().dropped(matrix, merits)
        order = range(len(matrix.levels)) if merits is None else np.argsort(-merits, kind="stable").tolist()
        chosen: Sequence[int] = [at for at in order if at not in dropped] or [0]
        if self.scorer and merits is not None:
            path = Path(self.scorer(matrix, target, seed), lambda tries: tries < self.most_tries)
            path.search(list(chosen), self.method)
            chosen = path.chosen
        kept = Kept(np.isin(np.arange(len(matrix.levels)), chosen).astype(np.uint8))
        return kept, Matrix(kept.apply(matrix.values), matrix.levels)


@dataclass(frozen=True, eq=False)
class Kept:
    name: ClassVar[str] = "kept"
    marks: np.ndarray

    def apply(self, values: np.ndarray) -> np.ndarray:
        return np.where(self.marks, values, np.float32(0))

    def width(self, inputs: int) -> int:
        require(shaped(self.marks, np.uint8, inputs))
        return inputs

    def nanoseconds(self) -> float:
        return 1.0 * len(self.marks)
