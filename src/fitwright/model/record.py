"""What a model remembers of its making: the evidence, and the plan that makes it again."""

from dataclasses import dataclass, replace
from typing import Any

from fitwright.data.raw import name_key
from fitwright.data.spelling import listing
from fitwright.errors import InputError
from fitwright.problem.folds import Folding
from fitwright.problem.problem import Budget, Problem


@dataclass(frozen=True)
class Score:
    """A value with its 95% interval, in the criterion's own direction. None where the rows cannot tell."""

    criterion: str
    value: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Comparison:
    """The model against a baseline, on the same rows."""

    baseline: str
    value: float | None
    outcome: str  # "better", "level" or "worse", where level is within noise
    saving: float | None = None  # for each row, where the criterion is a cost
    answer: str | None = None  # the one class that the baseline always gives


@dataclass(frozen=True)
class Evaluation:
    rows: int
    score: Score
    metrics: dict[str, float | None]
    comparisons: tuple[Comparison, ...]
    positive: str | None = None  # the class that sensitivity, specificity and F1 are about
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Entry:
    """A line of the leaderboard."""

    name: str
    value: float | None
    weight: float  # its share of the blend
    seconds: float  # of one core
    bytes: int = 0  # of one fold's model


@dataclass(frozen=True)
class Recipe:
    name: str
    learner: str
    settings: dict[str, Any]
    seed: int
    repeat: int  # which dealing of the folds
    stages: int = 0
    link: int = 0  # which of the links on offer
    folds: int = 0  # how many of its fold models answer


@dataclass(frozen=True)
class Plan:
    folding: Folding
    seconds: float  # of one core for each fold, as the learners were told
    recipes: tuple[Recipe, ...]
    learns_sealed: bool = False  # the members were trained again with the held-out test rows
    teachers: tuple[Recipe, ...] = ()  # whose blend labels the unlabelled rows
    taught_rows: int = 0


@dataclass(frozen=True)
class Outcome:
    """Of one search."""

    estimate: Evaluation
    leaderboard: tuple[Entry, ...]
    plan: Plan
    test: Evaluation | None = None
    loss_name: str = ""
    progress: tuple[tuple[float, float], ...] = ()  # seconds into the search, and the blend's held-out loss by then


@dataclass(frozen=True)
class Record:
    version: str
    problem: Problem
    budget: Budget
    rows: int
    fingerprint: str
    seconds: float
    left_out: dict[str, str]  # columns, with the reason
    suspects: dict[str, str]  # columns that give the target away, and how
    cautious: Outcome  # without the suspects
    trusting: Outcome | None  # with them
    holds_rows: bool = False
    worth_labelling: tuple[int, ...] = ()  # unlabelled rows, counted from 1 below the header

    def replayed(self, targets: tuple[str, ...], threads: int | None) -> tuple[Problem, Budget]:
        if targets and set(map(name_key, targets)) != set(map(name_key, self.problem.targets)):
            raise InputError(
                f"The model to replay predicts {listing(self.problem.targets)}, not {listing(targets)}. "
                "Leave --target out."
            )
        return self.problem, replace(self.budget, threads=threads)
