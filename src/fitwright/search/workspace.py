"""The rows of one search: its folds, and each fold as each chain of steps leaves it."""

import threading
from collections import OrderedDict
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from fitwright.errors import InputError
from fitwright.features.step import Matrix, Step, Transform
from fitwright.learners.learner import Shape
from fitwright.problem.folds import Fold, Folding, deal, stretches
from fitwright.problem.target import Target
from fitwright.problem.validation import Method
from fitwright.search.bending import Bend

BLOCKS = 5  # of held-out rows, each judged by choices made on the others


@dataclass(frozen=True)
class View:
    """Which rows of which fold, with their target changed in which ways, after which steps."""

    repeat: int
    fold: int
    rows: int
    is_bent: bool
    half_life: float  # of a row's weight, as a share of the rows that are later; 0 for none
    is_taught: bool
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Prepared:
    matrix: Matrix
    transforms: tuple[Transform, ...]
    target: Target
    valid: np.ndarray
    shared: dict[Any, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Taught:
    """Unlabelled rows, with the labels that each fold's own models gave them."""

    values: np.ndarray
    targets: list[Target]
    each: int  # how many of them one model learns from

    def of_fold(self, fold: int, most: int) -> tuple[np.ndarray, Target]:
        """Each fold takes a different stretch, so that together they see all the rows."""
        count = len(self.values)
        rows = (fold * count // len(self.targets) + np.arange(min(self.each, most))) % count
        return self.values[rows], self.targets[fold].take(rows)


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    prepared: Prepared | None = None


class Workspace:
    """`sealed` rows judge nothing. They join the training rows only if `learn_sealed`. `dealt` is the first dealing."""

    def __init__(
        self,
        matrix: Matrix,
        target: Target,
        folding: Folding,
        shape: Shape,
        sealed: np.ndarray,
        learn_sealed: bool = False,
        include_rows: bool = False,
        cache_bytes: float = 3e8,
        dealt: list[Fold] | None = None,
    ) -> None:
        self.matrix, self.target, self.folding = matrix, target, folding
        self.include_rows, self._cache_bytes = include_rows, cache_bytes
        self.open = np.flatnonzero(~sealed)
        self.taught: Taught | None = None
        self._extra = np.flatnonzero(sealed & learn_sealed)
        self._dealings: dict[int, list[Fold]] = {0: dealt} if dealt else {}
        self._slots: OrderedDict[View, _Slot] = OrderedDict()
        self._lock = threading.Lock()

        folds = self.folds(0)
        held = np.zeros(len(target), bool)
        for fold in folds:
            held[fold.valid] = True
        self.judged = self.open if folding.method is Method.LEAVE_ONE_OUT else np.flatnonzero(held)
        if not len(self.judged):
            fix = "Lower --gap." if folding.gap else "Give more rows that have a time."
            raise InputError(f"Too few rows come before the latest ones to judge a model forward in time. {fix}")
        self.truth = target.take(self.judged)
        self.prior = target.take(self.open).prior()
        self.shape = replace(shape, rows=len(folds[-folding.refits].train) - len(self._extra))
        self.blocks = self._blocks()

    def _blocks(self) -> np.ndarray:
        if self.truth.times is not None and len(np.unique(self.truth.times)) >= BLOCKS:
            return stretches(self.truth.times, BLOCKS)
        random = np.random.default_rng([self.folding.seed, BLOCKS, 1])
        order = random.permutation(len(self.judged))
        blocks = np.empty(len(order), np.intp)
        blocks[order] = deal(self.truth.take(order), min(BLOCKS, len(order)), random)
        return blocks

    def folds(self, repeat: int) -> list[Fold]:
        if repeat not in self._dealings:
            folds = self.folding.split(self.open, self.target, repeat)
            if len(self._extra):  # where only the last fold is served, the others stay as they were judged
                first = len(folds) - 1 if self.folding.refits else 0
                folds[first:] = map(self._with_sealed, folds[first:])
            self._dealings[repeat] = folds
        return self._dealings[repeat]

    def _with_sealed(self, fold: Fold) -> Fold:
        order = np.random.default_rng(self.folding.seed).permutation(len(fold.train) + len(self._extra))
        counts = None if fold.counts is None else np.append(fold.counts, np.ones_like(self._extra))[order]
        return Fold(np.append(fold.train, self._extra)[order], fold.valid, counts)

    def gathered(self, rows: list[np.ndarray], by_fold: list[np.ndarray]) -> np.ndarray:
        """The answers for these rows, in the order of `judged`. A row that several folds held out gets their mean."""
        answers, counts = np.zeros((len(self.judged), by_fold[0].shape[1]), np.float32), np.zeros(len(self.judged))
        for held, part in zip(rows, by_fold, strict=True):
            places = np.searchsorted(self.judged, held).clip(max=len(self.judged) - 1)
            if (is_judged := self.judged[places] == held).all():
                is_judged = slice(None)
            answers[places[is_judged]] += part[is_judged]
            counts[places[is_judged]] += 1
        return answers if counts.max() == 1 else answers / counts.astype(np.float32)[:, None]

    @cached_property
    def bend(self) -> Bend | None:
        return Bend.of(self.target, self.open)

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
        values, target = self.matrix.values.take(rows, axis=0), self.target.take(rows)
        if fold.counts is not None:
            target = target.reweighted(fold.counts[: view.rows])
        if view.half_life and target.times is not None:
            later = len(rows) - np.searchsorted(np.sort(target.times), target.times, "right")
            target = target.reweighted(0.01 + 0.5 ** (later / len(rows) / view.half_life))
        if view.is_taught and self.taught:
            values, target = _mixed(values, target, *self.taught.of_fold(view.fold, view.rows - len(rows)))
        if view.is_bent and self.bend:
            target = self.bend.bent(target)
        return Prepared(Matrix(values, self.matrix.levels), (), target, self.matrix.values[fold.valid])

    def _stepped(self, view: View) -> Prepared:
        before = self.prepare(replace(view, steps=view.steps[:-1]))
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


def _mixed(values: np.ndarray, target: Target, more: np.ndarray, guessed: Target) -> tuple[np.ndarray, Target]:
    order = np.random.default_rng(len(target)).permutation(len(target) + len(guessed))
    weights = [np.ones(len(each)) if each.weights is None else each.weights for each in (target, guessed)]
    joined = Target(np.concatenate([target.values, guessed.values]), target.classes, is_ordered=target.is_ordered)
    return np.concatenate([values, more])[order], joined.reweighted(np.concatenate(weights)).take(order)
