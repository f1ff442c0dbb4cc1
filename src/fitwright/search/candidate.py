"""Trials as they stood after a stage, and the best of them."""

import math
from dataclasses import dataclass, replace

import numpy as np

from fitwright.features.step import Transform
from fitwright.model.blend import Link
from fitwright.model.record import Recipe
from fitwright.search.weights import Weights
from fitwright.search.workspace import BLOCKS

WORTHWHILE = 5e-4  # the least relative gain that counts as progress


@dataclass(frozen=True, eq=False)
class Candidate:
    recipe: Recipe
    link: Link
    scores: np.ndarray  # held out, in the order of `Workspace.judged`
    alone: Weights  # as a blend of one
    chains: tuple[tuple[Transform, ...], ...]  # of each model that may be served: its steps, then its form
    nanoseconds: float  # for one row through one chain
    judges: tuple[tuple[Transform, ...], ...] = ()  # the chain that answered each fold; none for a closed form

    @property
    def loss(self) -> float:
        return self.alone.loss

    @property
    def scaled(self) -> np.ndarray:
        return self.alone.scores(self.scores[None])


class Keeper:
    """The best of one trial's candidates that are quick enough."""

    def __init__(self, most_nanoseconds: float = math.inf) -> None:
        self._most = most_nanoseconds
        self.best: Candidate | None = None
        # What would have been best had each block of rows been unknown, so that the estimate can allow for the choice.
        self.best_without: list[tuple[float, Candidate] | None] = [None] * BLOCKS

    @classmethod
    def of(cls, only: Candidate) -> Keeper:
        keeper = cls()
        keeper.offer(only, np.zeros(BLOCKS), insist=True)
        return keeper

    def offer(self, candidate: Candidate, losses_by_block: np.ndarray, insist: bool) -> None:
        if candidate.nanoseconds > self._most:
            return
        if insist or self.best is None or candidate.loss < self.best.loss * (1 - WORTHWHILE / 5):
            self.best = candidate
        for block, held in enumerate(self.best_without):
            elsewhere = float(losses_by_block.sum() - losses_by_block[block])
            if insist or held is None or elsewhere < held[0]:
                self.best_without[block] = elsewhere, replace(candidate, chains=(), judges=())
