"""What a search is given, and what it gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fitwright.features.step import Matrix
from fitwright.learners.learner import Learner, Shape, always
from fitwright.model.blend import Blend
from fitwright.model.record import Plan
from fitwright.problem.folds import Fold
from fitwright.problem.problem import Budget
from fitwright.problem.target import Target
from fitwright.problem.validation import Validation
from fitwright.search.candidate import Candidate


@dataclass(frozen=True)
class Course:
    """The rows of a search, and what it may spend."""

    matrix: Matrix
    target: Target
    sealed: np.ndarray  # a mask of the rows that it must not see
    unlabelled: np.ndarray  # encoded like `matrix`, in random order
    shape: Shape  # of the whole table
    validation: Validation
    gap: float
    known: dict[str, Learner]
    budget: Budget
    deadline: float  # on the monotonic clock
    tick: Callable[[int, float], None]  # is told the number of trials and the blend's mean loss
    dealt: list[Fold] | None = None  # the caller's own folds, forward in time. The last learns from every row
    portfolio: Mapping[str, list[dict[str, Any]]] | None = None  # the settings to begin with, if not the usual ones

    @property
    def threads(self) -> int:
        return self.budget.cores

    @property
    def wants_one_classic(self) -> bool:
        """Whoever asks for a tree alone, or for least squares, expects that very model."""
        named = [self.known[name] for name in self.budget.learners if name in self.known]
        return len(named) == 1 and named[0].is_automatic is not always

    @property
    def wants_one_model(self) -> bool:
        return self.budget.simple or self.wants_one_classic


@dataclass(frozen=True)
class Tried:
    candidate: Candidate
    weight: float
    seconds: float
    rows: int  # the leading ones of a fold that it learned from


@dataclass(frozen=True)
class Found:
    blend: Blend
    plan: Plan
    judged: np.ndarray  # the rows that were held out
    blocks: np.ndarray  # for those rows, parts that no group straddles
    scores: np.ndarray  # for those rows, from choices made without them
    blended: np.ndarray  # for those rows, from the members and weights that were chosen
    tried: tuple[Tried, ...]
    baselines: dict[str, np.ndarray]  # scores like `scores`, of a baseline alone
    # Scores like `scores` of the roads not taken, each under the words that introduce its value.
    otherwise: dict[str, np.ndarray]
    dealings: dict[int, list[Fold]]  # by `Recipe.repeat`
    progress: tuple[tuple[float, float], ...] = ()  # seconds into the search, and the blend's mean loss by then
    notes: tuple[str, ...] = ()
    interrupted: bool = False
