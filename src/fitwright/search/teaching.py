"""Labels for unlabelled rows: what the models so far believe, spread through each row's nearest neighbours.

A fold's labels come from that fold's models and training rows alone, so its held-out rows still judge fairly.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from fitwright.features.basis import Basis
from fitwright.features.step import Matrix
from fitwright.model.blend import Blend
from fitwright.problem.folds import Folding
from fitwright.problem.target import Target
from fitwright.search.candidate import Candidate
from fitwright.search.selection import stacked
from fitwright.search.weights import weigh
from fitwright.search.workspace import Taught, Workspace

NEIGHBOURS = 6
PULLS = (0.0, 0.6, 0.9, 0.98)  # of the neighbours against a row's own belief; 0 is plain self-training
ROUNDS = 20
SHARPNESS = 2.5  # the power to which beliefs are raised
MOST_ROWS = 20_000
ROWS_A_SECOND = 250  # of one core
ROWS_LEARNED_A_SECOND = 700  # of those that one fold has
FEWEST_FOR_EACH_LABELLED = 0.5
MOST_FOR_EACH_LABELLED = 30
MOST_CELLS = 2e6


def rows_to_teach(unlabelled: int, target: Target, core_seconds: float, folding: Folding) -> tuple[int, str]:
    """How many, and why not if they do not suit."""
    fewest = FEWEST_FOR_EACH_LABELLED * len(target)
    if unlabelled < fewest:
        return 0, "they are too few to matter"
    if target.kinks or target.queries is not None:
        return 0, "a guessed label does not suit this criterion"
    if target.known is not None:
        return 0, "the labelled rows have blank targets too"
    if folding.refits:
        return 0, "they help only where the fold models are served"
    most = min(MOST_ROWS, ROWS_A_SECOND * core_seconds, MOST_CELLS / target.outputs)
    if most < fewest:
        return 0, "too few of them could be learned in the time to matter"
    return int(min(most, unlabelled, MOST_FOR_EACH_LABELLED * len(target))), ""


def teach(workspace: Workspace, teachers: Sequence[Candidate], pool: np.ndarray, threads: int) -> Taught:
    """The teachers are of the first dealing."""
    folds, labelled, target = workspace.folds(0), workspace.open, workspace.target
    values = np.concatenate([pool, workspace.matrix.values[labelled]])
    weights = weigh(stacked(teachers, slice(None), workspace.truth), workspace.truth, workspace.prior)
    answers = target.take(labelled).columns()

    def beliefs(number: int) -> list[np.ndarray]:
        parts = [
            ("", weight, each.link, [each.chains[number]])
            for each, weight in zip(teachers, weights.members, strict=True)
        ]
        own = target.expected(Blend.of(parts, weights.offset).scores(values)).astype(np.float32)
        known = np.flatnonzero(np.isin(labelled, folds[number].train))
        return [_spread(own, graph, len(pool) + known, answers[known], pull) for pull in PULLS]

    with ThreadPoolExecutor(threads) as workers:
        graph = _graph(Matrix(values, workspace.matrix.levels), workers)
        by_fold = list(workers.map(beliefs, range(len(folds))))
    errors = np.zeros(len(PULLS))
    for fold, spread in zip(folds, by_fold, strict=True):
        held = np.searchsorted(labelled, fold.valid)
        errors += [np.sum((_firm(each[len(pool) + held], target) - answers[held]) ** 2) for each in spread]
    random = np.random.default_rng(workspace.folding.seed)
    guessed = [_drawn(spread[int(errors.argmin())][: len(pool)], target, random) for spread in by_fold]
    each = max(int(ROWS_LEARNED_A_SECOND * workspace.shape.seconds), len(labelled))
    return Taught(pool, guessed, min(len(pool), each))


def _graph(matrix: Matrix, workers: ThreadPoolExecutor) -> Any:
    """A sparse matrix that takes the mean over each row's neighbours."""
    from scipy import sparse

    count = len(matrix.values)
    points = Basis(tame=True, most_levels=16).fit(matrix, Target(np.zeros(count)), 0)[1].values
    if points.shape[1] > 64:
        points = points @ np.linalg.svd(points[:1000], full_matrices=False)[2][:64].T
    half_squares, near = np.einsum("rc,rc->r", points, points) / 2, min(NEIGHBOURS, count - 1)

    def nearest(start: int) -> np.ndarray:
        remoteness = half_squares - points[start : start + 256] @ points.T
        return np.argpartition(remoteness, near, axis=1)[:, : near + 1].copy()

    ends = np.concatenate(list(workers.map(nearest, range(0, count, 256)))).ravel()
    links = sparse.csr_array(
        (np.ones(len(ends), np.float32), (np.arange(count).repeat(near + 1), ends)), (count, count)
    )
    links = links + links.T
    return sparse.diags_array(1 / links.sum(axis=1)) @ links


def _spread(own: np.ndarray, graph: Any, known: np.ndarray, answers: np.ndarray, pull: float) -> np.ndarray:
    beliefs = own
    for _ in range(ROUNDS if pull else 0):
        beliefs = (1 - pull) * own + pull * (graph @ beliefs)
        beliefs[known] = answers
    return beliefs


def _drawn(beliefs: np.ndarray, like: Target, random: np.random.Generator) -> Target:
    """Labels drawn from sharpened beliefs, so that a student keeps some doubt. Each counts by how sure it is."""
    shape = (len(beliefs), *like.values.shape[1:])
    if not like.classes:
        # Kept within the labelled range, which is all that a logarithmic scale was made for.
        numbers = beliefs.reshape(shape).astype(np.float64).clip(like.values.min(axis=0), like.values.max(axis=0))
        return Target(numbers, weights=np.full(len(beliefs), 0.3, np.float32))
    logs = SHARPNESS * np.log(beliefs + 1e-9)
    if like.classes > 2:
        labels = (logs + random.gumbel(size=logs.shape)).argmax(axis=1)
        return Target(labels, like.classes, weights=beliefs.max(axis=1) ** 2)
    odds = logs - SHARPNESS * np.log(np.maximum(1 - beliefs, 0) + 1e-9) + random.logistic(size=logs.shape)
    sureness = np.abs(2 * beliefs - 1).mean(axis=1) ** 2 + 1e-3
    return Target((odds > 0).reshape(shape).astype(np.intp), 2, weights=sureness)


def _firm(beliefs: np.ndarray, like: Target) -> np.ndarray:
    """The likeliest labels as `Target.columns`, since spreading blurs beliefs even where it corrects them."""
    if like.classes > 2:
        return beliefs == beliefs.max(axis=1, keepdims=True)
    return beliefs > 0.5 if like.classes else beliefs
