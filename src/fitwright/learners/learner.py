"""What a learner is."""

import importlib
import pkgutil
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, Flag, auto
from functools import cache
from typing import Any

import numpy as np

from fitwright import learners
from fitwright.features.step import Matrix, Step, Transform
from fitwright.problem.target import Target

Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Shape:
    """All that settings may depend on."""

    rows: int  # that one model learns from
    columns: int
    outputs: int
    seconds: float  # of one core, for all the models of one fold
    classes: int = 0  # as `Target` counts them
    monotone: tuple[int, ...] = ()  # if not empty, 1, -1 or 0 for each column: how the score must move with it
    scaled: tuple[int, ...] = ()  # the columns whose scales the user chose, which a classic learner keeps


@dataclass(frozen=True)
class Span:
    """A range of a setting. It holds whole numbers if its ends are whole numbers."""

    low: float
    high: float
    log: bool = True


class Stopped(Exception):
    """The search is over, and the stage under way is not wanted."""


@dataclass(frozen=True)
class Lesson:
    """The rows of one fold, after the learner's steps."""

    matrix: Matrix
    steps: tuple[Transform, ...]
    target: Target
    valid: np.ndarray  # the held-out rows, without their answers
    shape: Shape
    seed: int
    include_rows: bool = False  # whether a form may hold training rows
    stop: threading.Event = field(default_factory=threading.Event)
    shared: dict[Any, Any] = field(default_factory=dict)  # lasts as long as the matrix, across trials
    leaves_one_out: bool = False  # `Stage.held_out` is then for each training row, as if learned without it

    def check(self) -> None:
        """To be called every few hundredths of a second of work."""
        if self.stop.is_set():
            raise Stopped


@dataclass(frozen=True)
class Stage:
    """A model that could be used as it stands."""

    form: Transform
    held_out: np.ndarray  # the form's answers for `Lesson.valid`


class Answers(Enum):
    SCORES = auto()  # as `problem.target` defines them
    MEANS = auto()  # estimates of `Target.columns`


class Skill(Flag):
    NUMBERS = auto()
    CLASSES = auto()
    SEVERAL = auto()  # targets at once. A learner without it is trained once for each.
    MONOTONE = auto()  # keeps to `Shape.monotone`
    LEAVE_ONE_OUT = auto()  # honours `Lesson.leaves_one_out`, for numbers under squared error
    READABLE = auto()  # its models can be printed as a formula or a tree


@dataclass(frozen=True)
class Cost:
    """Rough needs of one fold."""

    seconds: float  # until the first stage
    bytes: float
    setup_seconds: float = 0.0  # once a search


@dataclass(frozen=True)
class Learner:
    """`fit` yields ever more trained stages, so the search can pause it, resume it or drop it at any of them.

    The stages must depend only on the lesson and the settings, never on the clock: a replay counts them.
    """

    name: str
    about: str
    fit: Callable[[Lesson, Settings], Iterator[Stage]]
    steps: Callable[[Settings, Shape], tuple[Step, ...]] = lambda settings, shape: ()
    cost: Callable[[Settings, Shape], Cost] = lambda settings, shape: Cost(0.01, 30.0 * shape.rows * shape.columns)
    most_rows: Callable[[Settings, Shape], int] = lambda settings, shape: shape.rows  # worth learning from
    defaults: Settings = field(default_factory=dict)
    space: Mapping[str, Span | tuple[Any, ...]] = field(default_factory=dict)
    share: float = 1.0  # of the time, relative to other learners, until results say otherwise
    answers: Answers = Answers.SCORES
    skills: Skill = Skill.NUMBERS | Skill.CLASSES
    is_automatic: Callable[[Shape], bool] = lambda shape: False  # whether it joins a search that names no learner
    keeps_rows: bool = False  # its forms hold training rows
    extra: str = ""  # the module that it needs beyond the core install, which is also the name of the extra


def always(shape: Shape) -> bool:
    return True


@cache
def discover() -> dict[str, Learner]:
    names = (module.name for module in pkgutil.iter_modules(learners.__path__))
    modules = [importlib.import_module(f"{learners.__name__}.{name}") for name in names]
    return {module.LEARNER.name: module.LEARNER for module in modules if hasattr(module, "LEARNER")}


def growing(first: int, most: int, factor: float = 1.4) -> Iterator[int]:
    """Lengths of successive stages, such that the total grows by `factor` each time."""
    done, total = 0, float(first)
    while done < most:
        length = max(min(round(total), most) - done, 1)
        yield length
        done += length
        total = done * factor
