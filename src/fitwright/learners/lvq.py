"""Learning vector quantisation: a few prototypes for each class, moved to where they tell the classes apart.

The rule is generalised LVQ (Sato and Yamada). A number is cut into bands, which stand in for classes, and each of its
prototypes answers with the mean of the rows nearest to it.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from fitwright.compiling import compiled_loosely
from fitwright.learners.bands import bands_of
from fitwright.learners.centred import row_weights
from fitwright.learners.kernel_centres import spans_between
from fitwright.learners.learner import Answers, Cost, Learner, Lesson, Settings, Shape, Span, Stage
from fitwright.learners.metric import RELEVANCES, metric_columns, metric_steps
from fitwright.learners.stated import Stated
from fitwright.model.forms.neighbours import Neighbours
from fitwright.model.forms.trees import Trees
from fitwright.problem.target import Target

ROWS_A_PROTOTYPE = 3
COMMON_COPIES = 10  # a row that occurs this often describes no one in particular
MOST_PROTOTYPES = 2500  # of all the classes together, unless the number is stated
VOTERS = 12  # the nearest prototypes, which share the answer
POWERS = (2.0, 4.0, 8.0, 16.0, 32.0)
STEEPNESS = 4.0  # of the loss in the margin: the steeper, the more only rows near a border count
FAR = np.float32(1e38)
CHUNK_CELLS = 2e7  # of work between two checks


@dataclass(frozen=True)
class Plan:
    prototypes: int  # for each class or band
    rate: float
    passes: int

    @classmethod
    def of(cls, settings: Settings) -> Plan:
        stated = Stated("lvq", settings)
        stated.number("relevance", most=4)
        return cls(stated.whole("prototypes", most=1000), stated.share("rate"), stated.whole("passes", most=1000))


def band_count(rows: int) -> int:
    return int(np.clip(math.sqrt(rows) / 4, 2, 16))


def labels_of(target: Target) -> np.ndarray:
    return (target.values if target.classes else bands_of(target.values, band_count(len(target)))).astype(np.int64)


def cluster_means(points: np.ndarray, weights: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """At most `count` k-means centres. Each is a mean of different rows, so that a model file holds no training row."""
    sample = slice(max(30 * count, 500))
    _, firsts, of_row, copies = np.unique(
        (points[sample] * np.sqrt(np.arange(2, points.shape[1] + 2))).sum(axis=1),
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    distinct, masses = points[firsts], np.bincount(of_row, weights[sample]).astype(np.float32)
    cover = np.where(copies >= COMMON_COPIES, ROWS_A_PROTOTYPE, 1)
    centres = distinct[random.permutation(len(distinct))[: np.clip(cover.sum() // ROWS_A_PROTOTYPE, 1, count)]]
    for _ in range(4 if len(centres) > 1 else 1):
        belongs = spans_between(distinct, centres).argmin(axis=1) == np.arange(len(centres))[:, None]
        shares = belongs[belongs @ cover >= 2] * masses
        centres = shares @ distinct / shares.sum(axis=1, keepdims=True)
    return centres


def trained(
    lesson: Lesson, points: np.ndarray, labels: np.ndarray, weights: np.ndarray, count: int, plan: Plan
) -> tuple[np.ndarray, np.ndarray]:
    """The prototypes, and the label of each."""
    random, order = np.random.default_rng(lesson.seed), np.argsort(labels, kind="stable")
    present, starts = np.unique(labels[order], return_index=True)
    parts = []
    for rows in np.split(order, starts[1:]):
        lesson.check()
        parts.append(cluster_means(points[rows], weights[rows], count, random))
    prototypes, owners = np.concatenate(parts), present.repeat([len(part) for part in parts])
    chunks = math.ceil(len(points) * (prototypes.size + 1) / CHUNK_CELLS)
    for done in range(plan.passes):
        rates = weights * np.float32(plan.rate * (1 - done / plan.passes) / weights.mean())
        for rows in np.array_split(random.permutation(len(points)), chunks):
            lesson.check()
            _learn(points, labels, rates, rows, prototypes, owners)
    return prototypes, owners


@compiled_loosely
def _learn(
    points: np.ndarray,
    labels: np.ndarray,
    rates: np.ndarray,
    rows: np.ndarray,
    prototypes: np.ndarray,
    owners: np.ndarray,
) -> None:
    """Each row draws the nearest prototype of its own class, and pushes away the nearest of any other."""
    for row in rows:
        point, own, other, to_own, to_other = points[row], -1, -1, FAR, FAR
        for index in range(len(prototypes)):
            square = np.float32(0)
            for axis in range(len(point)):
                square += (point[axis] - prototypes[index, axis]) * (point[axis] - prototypes[index, axis])
            if owners[index] == labels[row]:
                if square < to_own:
                    own, to_own = index, square
            elif square < to_other:
                other, to_other = index, square
        total = to_own + to_other
        if own < 0 or other < 0 or total == 0:
            continue
        step = rates[row] / np.cosh(STEEPNESS / 2 * (to_own - to_other) / total) ** 2
        step = step if step < 0.5 else 0.5  # a whole step would land on the row
        pull, push = np.float32(step * to_other / total), np.float32(step * to_own / total)
        for axis in range(len(point)):
            prototypes[own, axis] += pull * (point[axis] - prototypes[own, axis])
            prototypes[other, axis] -= push * (point[axis] - prototypes[other, axis])


def as_form(prototypes: np.ndarray, owners: np.ndarray, points: np.ndarray, target: Target) -> Neighbours:
    """With the sharpness of voting that suits a sample of the training rows best."""
    ones, voters = np.ones(len(prototypes), np.float32), min(VOTERS, len(prototypes))
    weights = row_weights(target)
    if target.classes > 2:
        form = Neighbours.of_classes(prototypes, ones, owners, target.classes, voters, 0.0)
    else:
        form = Neighbours.of_answers(prototypes, ones, owners[:, None], voters, 0.0)
    if not target.classes:
        bands, cells = labels_of(target), form.nearest(points)[0][:, 0]
        band_means = np.bincount(bands, weights * target.values)[owners] / np.bincount(bands, weights)[owners]
        # The band's mean counts as one more row, for a prototype that is nearest to few rows or none.
        totals = np.bincount(cells, weights * target.values, len(owners)) + band_means
        form = replace(form, answers=(totals / (np.bincount(cells, weights, len(owners)) + 1))[:, None].astype("f4"))
    sample = slice(1000)
    found, truth = form.nearest(points[sample]), target.take(sample).columns()
    forms = [replace(form, power=power) for power in POWERS]
    return min(forms, key=lambda each: float(weights[sample] @ np.square(each.vote(*found) - truth).sum(axis=1)))


def fit(lesson: Lesson, settings: Settings) -> Iterator[Stage]:
    plan = Plan.of(settings)
    weights = row_weights(lesson.target).astype(np.float32)
    rows = np.flatnonzero(weights)
    points, target = lesson.matrix.values[rows], lesson.target.take(rows)
    labels, before = labels_of(target), -1
    for count in [plan.prototypes] if plan.prototypes else [1, 3, 6, 12, 24, 48, 96, 192, 384]:
        prototypes, owners = trained(lesson, points, labels, weights[rows], count, plan)
        if len(prototypes) <= before:
            return
        if not len(prototypes):  # no class has two different rows
            constant = Trees.constant(target.expected(target.prior()[None])[0], target.outputs)
            yield Stage(constant, constant.apply(lesson.valid))
            return
        form, before = as_form(prototypes, owners, points, target), len(prototypes)
        yield Stage(form, form.apply(lesson.valid))
        if 2 * before > MOST_PROTOTYPES:
            return


def cost(settings: Settings, shape: Shape) -> Cost:
    plan, columns, classes = Plan.of(settings), metric_columns(shape), shape.classes or band_count(shape.rows)
    prototypes = min((plan.prototypes or 1) * classes, shape.rows)
    seconds = 1e-4 * classes + 1e-9 * shape.rows * (plan.passes + 2) * (100 + prototypes * (4 + 0.1 * columns))
    return Cost(seconds, 3e7 + shape.rows * (12.0 * columns + 150))


LEARNER = Learner(
    name="lvq",
    about="learning vector quantisation: the nearest of a few learned prototypes",
    fit=fit,
    steps=lambda settings, shape: metric_steps(Stated("lvq", settings), shape),
    cost=cost,
    most_rows=lambda settings, shape: max(int(2e4 * shape.seconds), 10_000),
    defaults={"prototypes": 0, "rate": 0.1, "passes": 8, "relevance": 0.5},
    space={"rate": Span(0.01, 0.4), "passes": (4, 8, 20), "relevance": RELEVANCES},
    answers=Answers.MEANS,
)
