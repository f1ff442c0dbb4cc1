"""Support vector machines, fitted by libsvm through scikit-learn.

Many classes take many machines. They are fitted one by one, because libsvm cannot be stopped inside a call.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np

from fitwright.features.step import starts_of
from fitwright.learners.centred import row_weights
from fitwright.learners.learner import Cost, Learner, Lesson, Settings, Shape, Span, Stage
from fitwright.learners.metric import RELEVANCES, metric_columns, metric_steps
from fitwright.learners.sklearn_trees import IMPORT_SECONDS
from fitwright.learners.stated import Stated
from fitwright.model.forms.supports import NO_CLASS, Supports
from fitwright.model.forms.tiles import Tiles
from fitwright.model.forms.trees import Trees

KERNELS = ("rbf", "linear", "poly")
C_PATH = (1.0, 4.0, 16.0, 64.0, 256.0)
LOGIT = 3.0  # of a row on the margin
# With more classes, each has one machine, against the rows that are likeliest to be taken for it.
MOST_PAIRED_CLASSES = 40
RIVAL_ROWS = 60
MOST_CELLS = 3_000_000  # of one fold's rows, to bound the size of a model


@dataclass(frozen=True)
class Plan:
    kernel: str
    c: float
    gamma: float
    gamma_factor: float
    degree: int
    epsilon: float

    @classmethod
    def of(cls, settings: Settings) -> Plan:
        stated = Stated("svm", settings)
        stated.number("relevance", most=4)
        return cls(
            stated.choice("kernel", KERNELS),
            stated.number("c"),
            stated.number("gamma"),
            stated.number("gamma_factor"),
            stated.whole("degree", least=1, most=8),
            stated.number("epsilon"),
        )

    def kernel_options(self, points: np.ndarray) -> dict[str, Any]:
        """In scikit-learn's words, which the form shares. A linear kernel is a polynomial of degree 1."""
        if self.kernel == "linear":
            return {"gamma": 1.0, "coef0": 0.0, "degree": 1}
        usual = (self.gamma_factor or 1) / (float(points.var(axis=0, dtype=np.float64).sum()) or 1)
        return {"gamma": self.gamma or usual, "coef0": 1.0, "degree": self.degree if self.kernel == "poly" else 0}


@dataclass(frozen=True)
class Duel:
    """The rows that one machine learns from. For classes, it answers above 0 for the first of `sides`."""

    rows: np.ndarray
    answers: np.ndarray
    sides: tuple[int, int]


@cache
def solver(is_classes: bool) -> type:
    from sklearn.svm import SVC, SVR

    # Running out of iterations is the plan, and validation judges the result. Warning filters are not thread-safe.
    return type("Bounded", (SVC if is_classes else SVR,), {"_warn_from_fit_status": lambda self: None})


def duels_of(lesson: Lesson) -> list[Duel]:
    target = lesson.target
    rows = np.flatnonzero(row_weights(target))
    labels = target.values[rows]
    if not target.classes:
        return [Duel(rows, labels, (0, NO_CLASS))]
    present = [int(label) for label in np.unique(labels)]
    if len(present) > MOST_PAIRED_CLASSES:
        return list(_against_rivals(lesson, rows, present))
    duels = []
    for low, high in combinations(present, 2):
        both = rows[(labels == low) | (labels == high)]
        duels.append(Duel(both, target.values[both] == high, (high, low) if target.classes > 2 else (0, NO_CLASS)))
    return duels


def _against_rivals(lesson: Lesson, rows: np.ndarray, present: list[int]) -> Iterator[Duel]:
    """Each class against the rows nearest to its mean, and as many from anywhere."""
    points, labels = lesson.matrix.values[rows], lesson.target.values[rows]
    tiles, random = Tiles.of(points), np.random.default_rng(lesson.seed)
    for label in present:
        lesson.check()
        own, others = np.flatnonzero(labels == label), np.flatnonzero(labels != label)
        count = min(max(RIVAL_ROWS, 2 * len(own)), len(others))
        spans = tiles.spans(points[own].mean(axis=0, keepdims=True))[0, others]
        rivals = np.union1d(others[np.argpartition(spans, count - 1)[:count]], random.choice(others, count))
        chosen = np.concatenate([own, rivals])
        yield Duel(rows[chosen], labels[chosen] == label, (label, NO_CLASS))


def fitted(lesson: Lesson, duels: list[Duel], plan: Plan, c: float) -> Supports:
    points, target = lesson.matrix.values, lesson.target
    kernel = plan.kernel_options(points)
    options = {"kernel": plan.kernel, "C": c, **kernel, **({} if target.classes else {"epsilon": plan.epsilon})}
    members, coefficients, biases = [], [], []
    for duel in duels:
        lesson.check()
        machine = solver(bool(target.classes))(
            **options, max_iter=max(10 * len(duel.rows), 20_000), cache_size=100, tol=1e-3
        )
        machine.fit(points[duel.rows], duel.answers, None if target.weights is None else target.weights[duel.rows])
        members.append(duel.rows[machine.support_])
        coefficients.append(machine.dual_coef_[0])
        biases.append(machine.intercept_[0])
    kept, numbers = np.unique(np.concatenate(members), return_inverse=True)
    scale = LOGIT if target.classes else 1.0
    return Supports(
        target.outputs,
        kernel["gamma"],
        kernel["coef0"],
        kernel["degree"],
        points[kept],
        starts_of([len(part) for part in members]),
        numbers.astype(np.int32),
        scale * np.concatenate(coefficients),
        scale * np.array(biases),
        np.array([duel.sides for duel in duels], np.int32),
    )


def fit(lesson: Lesson, settings: Settings) -> Iterator[Stage]:
    plan, duels = Plan.of(settings), duels_of(lesson)
    if not duels:
        constant = Trees.constant(lesson.target.prior(), lesson.target.outputs)
        yield Stage(constant, constant.apply(lesson.valid))
        return
    # Without a kernel to shrink them, the products of many columns call for a far smaller c.
    unit = 0.1 / (float(lesson.matrix.values.var(axis=0).sum()) or 1) if plan.kernel == "linear" else 1.0
    for c in [plan.c] if plan.c else [unit * c for c in C_PATH]:
        form = fitted(lesson, duels, plan, c)
        yield Stage(form, form.apply(lesson.valid))


def seconds_a_pair(shape: Shape) -> float:
    """libsvm's time, for each pair of training rows."""
    return 1e-9 * (25 + 0.3 * metric_columns(shape)) * (0.6 if shape.classes else 1)


def cost(settings: Settings, shape: Shape) -> Cost:
    Plan.of(settings)
    machines, pairs = math.comb(shape.classes, 2), float(shape.rows**2)
    if shape.classes > MOST_PAIRED_CLASSES:
        machines, pairs = shape.classes, pairs / 10
    memory = min(4 * pairs, 1e8) + 24.0 * shape.rows * metric_columns(shape)
    return Cost(1e-3 * machines + pairs * seconds_a_pair(shape), memory, IMPORT_SECONDS)


def most_rows(settings: Settings, shape: Shape) -> int:
    affordable = math.sqrt(shape.seconds / 5 / seconds_a_pair(shape))
    return max(int(min(affordable, MOST_CELLS / metric_columns(shape))), 1500, 5 * shape.classes)


LEARNER = Learner(
    name="svm",
    about="a support vector machine (libsvm)",
    fit=fit,
    steps=lambda settings, shape: metric_steps(Stated("svm", settings), shape),
    cost=cost,
    most_rows=most_rows,
    defaults={
        "kernel": "rbf",
        "c": 0.0,
        "gamma": 0.0,
        "gamma_factor": 1.0,
        "degree": 3,
        "epsilon": 0.1,
        "relevance": 0.0,
    },
    space={
        "kernel": KERNELS,
        "c": (0.0, 0.3),
        "gamma_factor": Span(0.1, 4.0),
        "degree": (2, 3),
        "epsilon": Span(0.02, 0.3),
        "relevance": RELEVANCES,
    },
    keeps_rows=True,
)
