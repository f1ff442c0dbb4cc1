"""What the user asks for: the problem, and what may be spent on it."""

import difflib
import math
from dataclasses import dataclass, field
from typing import Any

from fitwright.cleaning.plan import Cleaning
from fitwright.data.raw import ReadOptions
from fitwright.data.spelling import quote
from fitwright.errors import InputError
from fitwright.machine import usable_cores
from fitwright.problem.joining import Joining
from fitwright.problem.stakes import Stakes
from fitwright.problem.target import Task
from fitwright.problem.validation import Method, Validation

DIRECTIONS = {"up": 1, "down": -1, "either": 0}


@dataclass(frozen=True)
class Problem:
    targets: tuple[str, ...]
    task: str | None = None  # None: inferred from the target
    criterion: str | None = None  # None: that of the stakes, or the task's usual one
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    holdout: float = 0.0
    reading: ReadOptions = field(default_factory=ReadOptions)
    stakes: Stakes = field(default_factory=Stakes)
    validation: Validation = field(default_factory=Validation)
    cleaning: Cleaning = field(default_factory=Cleaning)
    order: tuple[str, ...] = ()  # of the classes, from lowest to highest
    query: str | None = None
    weight: str | None = None
    monotone: dict[str, str] = field(default_factory=dict)
    sensitive: tuple[str, ...] = ()  # columns whose groups are audited
    select: str | None = None  # how columns are chosen within each fold
    reduce: str | None = None  # and how they are turned into components
    joining: Joining = field(default_factory=Joining)

    def __post_init__(self) -> None:
        check_choice("task", self.task, list(Task))
        for direction in self.monotone.values():
            check_choice("--monotone direction", direction, list(DIRECTIONS))
        if not (isinstance(self.holdout, int | float) and 0 <= self.holdout <= 0.9):
            raise InputError(f"--holdout is a share of the rows, up to 0.9, not {self.holdout}. Try 0.2.")
        if self.stakes.options and self.criterion not in (None, self.stakes.criterion):
            raise InputError(f"{self.stakes.options[0]} and --criterion both say what to aim for. Choose one of them.")
        for option, given, task in (("--order", self.order, Task.ORDINAL), ("--query", self.query, Task.RANKING)):
            if given and self.stated_task is not task:
                raise InputError(f"{option} is for the task {task}, not {self.stated_task}. Leave one of them out.")
        ahead = (
            "--gap"
            if self.validation.gap is not None
            else "--validation forward" * (self.validation.method is Method.FORWARD)
        )
        if ahead and not (self.validation.time or self.joining.cutoff or self.joining.horizon):
            raise InputError(f"{ahead} needs the column of times. Give --time.")
        if self.task == Task.RANKING and not self.query:
            raise InputError("Ranking needs the column that says which rows compete. Give --query.")

    @property
    def stated_task(self) -> Task | None:
        return Task(self.task) if self.task else Task.RANKING if self.query else Task.ORDINAL if self.order else None


@dataclass(frozen=True)
class Budget:
    seconds: float = 30.0
    threads: int | None = None  # None: every core that this process may use
    seed: int = 0
    learners: tuple[str, ...] = ()  # empty: the automatic ones
    include_rows: bool = False
    max_latency_ms: float | None = None
    # For each learner and setting: a value, a list of values, or a dict of "low" and "high".
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)
    simple: bool = False
    trials: int | None = None  # of each learner. The search then ends by its work, and so repeats exactly.

    def __post_init__(self) -> None:
        _check_positive("seconds", self.seconds)
        if self.max_latency_ms is not None:
            _check_positive("max-latency-ms", self.max_latency_ms)
        for option, count in (("--threads", self.threads), ("--trials", self.trials)):
            if count is not None and not (isinstance(count, int) and count > 0):
                raise InputError(f"{option} must be a whole number above 0, not {count!r}.")
        if not (isinstance(self.seed, int) and 0 <= self.seed < 2**63):
            raise InputError(f"--seed must be a whole number, 0 or more, not {self.seed!r}.")

    @property
    def cores(self) -> int:
        return min(self.threads or usable_cores(), usable_cores())


def check_choice(what: str, given: object, choices: list[str]) -> None:
    if given is not None and given not in choices:
        close = "".join(f"Did you mean {each}? " for each in difflib.get_close_matches(str(given), choices, 1))
        raise InputError(f"There is no {what} {quote(given)}. {close}Choose from {', '.join(choices)}.")


def _check_positive(option: str, value: object) -> None:
    if not (isinstance(value, int | float) and 0 < value < math.inf):
        raise InputError(f"--{option} must be a number above 0, not {value!r}.")
