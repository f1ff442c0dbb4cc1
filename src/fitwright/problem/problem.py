"""What the user asks for: the problem, and what may be spent on it."""

import math
from dataclasses import dataclass

from fitwright.data.raw import ReadOptions
from fitwright.data.spelling import quote
from fitwright.errors import InputError
from fitwright.problem.criteria import CRITERIA, Criterion
from fitwright.problem.target import Task


@dataclass(frozen=True)
class Problem:
    target: str
    task: str | None = None  # None: inferred from the target
    criterion: str | None = None  # None: log loss or RMSE
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    holdout: float = 0.0
    reading: ReadOptions = ReadOptions()  # noqa: RUF009 (it is frozen)

    def __post_init__(self) -> None:
        check_choice("task", self.task, list(Task))
        check_choice("criterion", self.criterion, list(CRITERIA))
        if not (isinstance(self.holdout, int | float) and 0 <= self.holdout <= 0.9):
            raise InputError(f"--holdout is a share of the rows, up to 0.9, not {self.holdout}. Try 0.2.")

    def criterion_for(self, task: Task) -> Criterion:
        suitable = [criterion for criterion in CRITERIA.values() if criterion.suits(task)]
        chosen = CRITERIA[self.criterion] if self.criterion else suitable[0]
        if chosen not in suitable:
            raise InputError(
                f"The criterion {chosen.name} does not suit {quote(self.target)}, whose task is {task}. "
                f"Choose from {', '.join(criterion.name for criterion in suitable)}, or state the --task."
            )
        return chosen


@dataclass(frozen=True)
class Budget:
    seconds: float = 30.0
    threads: int | None = None  # None: every core that this process may use
    seed: int = 0
    learners: tuple[str, ...] = ()  # empty: all
    include_rows: bool = False
    max_latency_ms: float | None = None

    def __post_init__(self) -> None:
        _check_positive("seconds", self.seconds)
        if self.max_latency_ms is not None:
            _check_positive("max-latency-ms", self.max_latency_ms)
        if self.threads is not None and not (isinstance(self.threads, int) and self.threads > 0):
            raise InputError(f"--threads must be a whole number above 0, not {self.threads!r}.")
        if not (isinstance(self.seed, int) and 0 <= self.seed < 2**63):
            raise InputError(f"--seed must be a whole number, 0 or more, not {self.seed!r}.")


def check_choice(what: str, given: str | None, choices: list[str]) -> None:
    if given is not None and given not in choices:
        raise InputError(f"There is no {what} {quote(given)}. Choose from {', '.join(choices)}.")


def _check_positive(option: str, value: object) -> None:
    if not (isinstance(value, int | float) and 0 < value < math.inf):
        raise InputError(f"--{option} must be a number above 0, not {value!r}.")
