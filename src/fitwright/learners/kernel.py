"""Laplace kernel ridge regression that learns its metric from its own gradients (a recursive feature machine)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fitwright.features.basis import Basis
from fitwright.features.group_means import GroupMeans
from fitwright.features.step import Step, starts_of
from fitwright.learners.kernel_centres import centres_of, regions_of, spans_between
from fitwright.learners.learner import Answers, Cost, Learner, Lesson, Settings, Shape, Skill, Span, Stage, always
from fitwright.model.forms.kernel import Kernel, decay

ROUNDS = 5
MOST_RANK = 48
GRADIENT_ROWS = 400


@dataclass(frozen=True)
class Region:
    centres: np.ndarray
    sharpness: float
    weights: np.ndarray
    bias: np.ndarray
    penalty: float


def steps(settings: Settings, shape: Shape) -> tuple[Step, ...]:
    basis = Basis(tame=True, most_levels=16, relevance=settings["relevance"], most_columns=300)
    return GroupMeans(least_levels=12, crosses=settings["crosses"]), basis


def region_rows(shape: Shape) -> int:
    """The work for each row grows with the square of this."""
    return int(np.clip(np.sqrt(shape.seconds / shape.rows / 1.2e-10), 900, 3000))


def similarities(points: np.ndarray, centres: np.ndarray, sharpness: float) -> np.ndarray:
    spans = spans_between(points, centres)
    decay(spans, np.float32(sharpness))
    return spans


def fit_region(
    points: np.ndarray,
    answers: np.ndarray,
    masses: np.ndarray | None,
    centres: np.ndarray,
    reach: float,
    penalties: list[float],
) -> Region:
    """Regression on the centres, with whichever of the penalties gives the answers the highest evidence."""
    from scipy.linalg import cho_solve

    sharpness = 1 / (reach * float(np.sqrt(2 * points.var(axis=0).sum())) + 1e-12)
    bias = np.average(answers, axis=0, weights=masses).astype(np.float32)
    left = (answers - bias).astype(np.float64)
    near = similarities(points, centres, sharpness).astype(np.float64)
    if masses is not None:
        near, left = near * np.sqrt(masses)[:, None], left * np.sqrt(masses)[:, None]
    among = similarities(centres, centres, sharpness) + 1e-4 * np.eye(len(centres))
    gram, pull = near.T @ near, near.T @ left
    fits = []
    for penalty in penalties:
        try:
            root = np.linalg.cholesky(gram + penalty * among)
        except np.linalg.LinAlgError:  # the kernel is only close to positive definite
            root = np.linalg.cholesky(gram + penalty * np.eye(len(centres)))
        weights = cho_solve((root.T, False), pull, check_finite=False)
        unexplained = max(float(np.vdot(left, left) - np.vdot(pull, weights)), 1e-12)
        surprise = 2 * np.log(np.diag(root)).sum() - len(centres) * np.log(penalty) + len(points) * np.log(unexplained)
        fits.append((surprise, Region(centres, sharpness, weights.astype(np.float32), bias, penalty)))
    return min(fits, key=lambda fit: fit[0])[1]


def gradient_products(points: np.ndarray, region: Region) -> np.ndarray:
    """The summed outer products of the fitted function's gradients: large along directions that matter."""
    spans = spans_between(points, region.centres)
    pulls = similarities(points, region.centres, region.sharpness) * region.sharpness
    pulls /= np.maximum(spans, 1e-3 / region.sharpness) * (spans > 0) + 1e30 * (spans == 0).astype(np.float32)
    weights = region.weights
    if weights.shape[1] > 6:  # random mixtures of the outputs have the same products on average
        weights = weights @ np.random.default_rng(len(weights)).standard_normal((weights.shape[1], 6), np.float32)
    total = np.zeros((points.shape[1],) * 2)
    for output in weights.T:
        gradients = pulls @ (output[:, None] * region.centres) - (pulls @ output)[:, None] * points
        total += gradients.T @ gradients
    return total


def next_projection(projection: np.ndarray, products: np.ndarray, settings: Settings) -> np.ndarray:
    metric = projection @ products @ projection.T
    metric = metric / (np.trace(metric) + 1e-300) + 1e-9 * np.eye(len(metric))
    metric += settings["diagonal"] * (np.diag(np.diag(metric)) - metric)
    strengths, axes = np.linalg.eigh(metric)
    rank = MOST_RANK if settings["diagonal"] < 0.5 else 2 * MOST_RANK
    return np.ascontiguousarray((axes * np.maximum(strengths, 0) ** settings["power"])[:, -rank:], np.float32)


def fit(lesson: Lesson, settings: Settings) -> Iterator[Stage]:
    values, answers = lesson.matrix.values, lesson.target.columns()
    random, size = np.random.default_rng(lesson.seed), region_rows(lesson.shape)
    projection, penalty = np.eye(values.shape[1], dtype=np.float32), 0.05
    is_large = len(values) > 2 * size
    for round_ in range(ROUNDS):
        # The first metrics of a large table are learned on a sample.
        is_sketch = is_large and round_ < 2
        points = values[: size if is_sketch else None] @ projection
        anchors, members = regions_of(points, size, random)
        regions: list[Region] = []
        products = np.zeros((points.shape[1],) * 2)
        for rows in members:
            lesson.check()
            centres = points[rows] if lesson.include_rows else centres_of(points[rows])
            factors = (0.1, 1, 10) if round_ == 0 else (0.33, 1, 3) if len(regions) % 4 == 0 else (1,)
            penalties = [float(np.clip(penalty * factor, 1e-4, 100)) for factor in factors]
            masses = lesson.target.take(rows).weights
            regions.append(fit_region(points[rows], answers[rows], masses, centres, settings["reach"], penalties))
            penalty = regions[-1].penalty
            probes = rows[: max(GRADIENT_ROWS // len(members), 100)]
            products += gradient_products(points[probes], regions[-1])
        if not is_sketch:
            form = Kernel(
                projection,
                np.ascontiguousarray(anchors.T),
                starts_of([len(region.centres) for region in regions]),
                np.concatenate([region.centres.T.ravel() for region in regions]),
                np.array([region.sharpness for region in regions], np.float32),
                np.concatenate([region.weights for region in regions]),
                np.stack([region.bias for region in regions]),
            )
            yield Stage(form, form.apply(lesson.valid))
        projection = next_projection(projection, products, settings)


def cost(settings: Settings, shape: Shape) -> Cost:
    size = min(region_rows(shape), shape.rows)
    seconds = shape.rows * size * (1.2e-11 * size + 1e-8 + 1e-10 * (min(shape.columns, 300) + shape.outputs))
    return Cost(seconds, 40.0 * size**2 + shape.rows * (16.0 * min(4 * shape.columns, 300) + 12 * shape.outputs))


LEARNER = Learner(
    name="kernel",
    about="a kernel machine with a learned metric",
    fit=fit,
    steps=steps,
    cost=cost,
    most_rows=lambda settings, shape: int(min(12_000 * shape.seconds + 2000, 150_000)),
    defaults={"reach": 2.0, "power": 0.4, "diagonal": 0.2, "relevance": 0.0, "crosses": 0},
    space={
        "reach": Span(1.0, 6.0),
        "power": Span(0.3, 0.5, log=False),
        "diagonal": (0.05, 0.3, 1.0),
        "relevance": (0.0, 0.5),
        "crosses": (0, 6),
    },
    share=0.6,
    answers=Answers.MEANS,
    skills=Skill.NUMBERS | Skill.CLASSES | Skill.SEVERAL,
    is_automatic=always,
)
