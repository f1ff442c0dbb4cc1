"""The rows of one search: its folds, and each fold as each chain of steps leaves it."""

import threading
from collections import OrderedDict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from fitwright.features.step import Matrix, Step, Transform
from fitwright.learners.learner import Shape
from fitwright.model.blend import Link
from fitwright.problem.folds import Fold, Folding, deal
from fitwright.problem.target import Target

BLOCKS = 5  # of held-out rows, each judged by choices made on the others


def choose_folding(
    rows: int, columns: int, outputs: int, seconds: float, threads: int, memory: float, seed: int
) -> Folding:
    """Many folds where they are cheap. Otherwise few models, each of which sees nearly all the rows."""
    cells = rows * (10 + columns) * (1 + outputs / 6)
    affordable = seconds * threads * 4e4 / cells
    most_rows = max(
        int(min(seconds * 2e6 / (10 + columns) / (1 + outputs / 3), memory / (24 * (columns + outputs)))),
        2000,
    )
    if rows <= 5000 or affordable >= 8:
        parts = min(8 if affordable >= 5 or rows < 1000 else 5, rows)
        return Folding(parts, parts, most_rows, seed)
    parts = int(np.clip(rows / 2000, 8, max(20, rows / 30_000)))
    trained = max(int(affordable), min(threads, 8), 2)
    return Folding(parts, min(trained - trained % min(threads, trained), 8), most_rows, seed)


@dataclass(frozen=True)
class View:
    """Which rows of which fold, with the target bent or not, after which steps."""

    repeat: int
    fold: int
    rows: int
    is_bent: bool
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Prepared:
    matrix: Matrix
    transforms: tuple[Transform, ...]
    target: Target
    valid: np.ndarray
    shared: dict[Any, Any] = field(default_factory=dict)


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    prepared: Prepared | None = None


class Workspace:
    """`sealed` rows judge nothing. They join the training rows only if `learn_sealed`."""

    def __init__(
        self,
        matrix: Matrix,
        target: Target,
        folding: Folding,
        seconds: float,
        sealed: np.ndarray,
        learn_sealed: bool = False,
        include_rows: bool = False,
        cache_bytes: float = 3e8,
    ) -> None:
        self.matrix, self.target, self.folding = matrix, target, folding
        self.include_rows, self._cache_bytes = include_rows, cache_bytes
        self._open = np.flatnonzero(~sealed)
        self._extra = np.flatnonzero(sealed & learn_sealed)
        self._dealings: dict[int, list[Fold]] = {}
        self._slots: OrderedDict[View, _Slot] = OrderedDict()
        self._lock = threading.Lock()

        folds = self.folds(0)
        self.judged = np.sort(np.concatenate([fold.valid for fold in folds]))
        self.truth = target.take(self.judged)
        self.prior = target.take(self._open).prior()
        rows = len(folds[0].train) - len(self._extra)
        self.shape = Shape(rows, len(matrix.levels), target.outputs, seconds, target.classes)
        random = np.random.default_rng([folding.seed, BLOCKS, 1])
        order = random.permutation(len(self.judged))
        self.blocks = np.empty(len(order), np.intp)
        self.blocks[order] = deal(self.truth.take(order), min(BLOCKS, len(order)), random)

    def folds(self, repeat: int) -> list[Fold]:
        if repeat not in self._dealings:
            folds = self.folding.split(self._open, self.target, repeat)
            if len(self._extra):
                random = np.random.default_rng(self.folding.seed)
                folds = [Fold(random.permutation(np.append(fold.train, self._extra)), fold.valid) for fold in folds]
            self._dealings[repeat] = folds
        return self._dealings[repeat]

    def gathered(self, repeat: int, by_fold: list[np.ndarray]) -> np.ndarray:
        """The folds' held-out answers, in the order of `judged`."""
        answers = np.empty((len(self.judged), self.target.outputs), np.float32)
        for fold, part in zip(self.folds(repeat), by_fold, strict=True):
            answers[np.searchsorted(self.judged, fold.valid)] = part
        return answers

    @cached_property
    def unbend(self) -> Link | None:
        """The way back from a logarithm that evens out a skewed target; None if it is not skewed."""
        values = self.target.values[self._open[:: -(-len(self._open) // 20_000)]]
        if self.target.classes or _skew(values) < 0.8:
            return None
        low = float(self.target.values.min())
        floors = [low - share * float(values.mean() - low) for share in (0.03, 0.1, 0.3, 1.0, 3.0)]
        floor = min(floors, key=lambda floor: abs(_skew(np.log(values - floor))))
        logs = np.log(values - floor)
        return Link("exp", floor, float(logs.mean()), float(logs.std()), float(logs.max()) + 0.2)

    def prepare(self, view: View) -> Prepared:
        with self._lock:
            slot = self._slots.setdefault(view, _Slot())
            self._slots.move_to_end(view)
        with slot.lock:
            if slot.prepared is None:
                slot.prepared = self._stepped(view) if view.steps else self._rows(view)
                self._evict()
            return slot.prepared

    def _rows(self, view: View) -> Prepared:
        fold = self.folds(view.repeat)[view.fold]
        rows = fold.train[: view.rows]
        target = self.target.take(rows)
        if view.is_bent and (link := self.unbend):
            target = Target((np.log(target.values - link.floor) - link.shift) / link.scale)
        values = self.matrix.values
        return Prepared(Matrix(values.take(rows, axis=0), self.matrix.levels), (), target, values[fold.valid])

    def _stepped(self, view: View) -> Prepared:
        before = self.prepare(View(view.repeat, view.fold, view.rows, view.is_bent, view.steps[:-1]))
        fitted, matrix = view.steps[-1].fit(before.matrix, before.target, self.folding.seed)
        if fitted is None:
            return before
        return Prepared(matrix, (*before.transforms, fitted), before.target, fitted.apply(before.valid))

    def _evict(self) -> None:
        with self._lock:
            sizes = {view: slot.prepared.matrix.values.nbytes for view, slot in self._slots.items() if slot.prepared}
            excess = sum(sizes.values()) - self._cache_bytes
            for view, size in sizes.items():
                if excess <= 0:
                    break
                del self._slots[view]
                excess -= size


def _skew(values: np.ndarray) -> float:
    return float(np.mean((values - values.mean()) ** 3) / (values.std() ** 3 + 1e-30))
