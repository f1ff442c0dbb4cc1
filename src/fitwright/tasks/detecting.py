"""Learning what is ordinary in a table, which may or may not hold anomalies."""

import math
from dataclasses import replace

import numpy as np

from fitwright.features.step import Matrix
from fitwright.unlabelled.detector import DetectorModel
from fitwright.unlabelled.oddness import MOST_ROWS, Oddness, isolation_forest
from fitwright.unlabelled.rows import Rows
from fitwright.unlabelled.space import Space
from fitwright.unlabelled.tails import surprises, tails_of

MOST_AXES = 100
TRIMMED = 0.12  # the share of a table with anomalies that is not learned from
HELD_OUT, MOST_HELD_OUT = 1 / 3, 20_000
MOST_APART, CHASM = 0.25, 0.15
RUNGS, MOST_BLAMED = 200, 500


def detect(rows: Rows, is_clean: bool, false_alarms: float, seed: int) -> tuple[DetectorModel, list[str]]:
    held = min(int(HELD_OUT * rows.table.rows), MOST_HELD_OUT) * is_clean
    learned = rows.first(rows.table.rows - held)
    space = Space.of(learned, seed, keeps_extremes=True)
    matrix = space.encoding.matrix(rows.table)
    standard = space.standardised(matrix.values)
    space = space.narrowed(standard[: min(learned.rows, 5000)], MOST_AXES)
    points, ordinary = space.narrow(standard), np.arange(learned.rows)
    forest = isolation_forest(points[: learned.rows], seed)
    if not is_clean:
        # Anomalies that come in a crowd would vouch for one another, except to a forest of small samples.
        deepest_first = np.argsort(-forest.apply(points)[:, 0], kind="stable")
        ordinary = np.sort(deepest_first[: math.ceil((1 - TRIMMED) * len(points))])
        space = space.with_fillers(matrix.values[ordinary], seed)
        points = space.narrow(space.standardised(matrix.values))
    tails = tails_of(Matrix(matrix.values[: learned.rows], matrix.levels))
    cells = surprises(tails, matrix.values)
    oddness = Oddness.of(forest, points[ordinary], cells[ordinary], seed)
    scores = oddness.scores(points, cells)

    normal = np.sort(scores[-held:]) if is_clean else _without_crowd(np.sort(scores))
    # With this rank, a new ordinary row is above the threshold with at most the stated chance.
    rank = math.ceil((len(normal) + 1) * (1 - false_alarms) - 1e-9)
    highest = len(normal) - (not is_clean)  # the oddest row may be an anomaly, and must not set its own threshold
    threshold, notes = float(normal[min(rank, highest) - 1]), []
    if not is_clean and len(normal) < (1 - false_alarms) * len(scores):
        threshold = float(normal[-1])  # the crowd has ordinary rows in it, which use up the false alarms
    elif rank > highest:
        least = 1 - highest / (len(normal) + 1)
        notes.append(f"So few rows can promise no fewer than {least:.1%} false alarms. Give more rows.")
    places = len(normal) - np.unique(np.geomspace(1, len(normal), RUNGS).round().astype(np.intp))[::-1]
    ladder = np.array(
        [normal[places], (len(normal) - np.searchsorted(normal, normal[places]) + 0.0) / (len(normal) + 1)]
    )
    source, is_flagged = rows.source(list(learned.schema.names), MOST_ROWS), scores > threshold
    model = DetectorModel(
        source, space, tails, oddness, is_clean, false_alarms, threshold, ladder, float(is_flagged.mean()), {}
    )
    firsts = np.bincount(model.blames(matrix.values[is_flagged][:MOST_BLAMED]).argmax(axis=1))
    order = np.argsort(-firsts, kind="stable")[: np.count_nonzero(firsts)]
    return replace(model, culprits={source.schema.names[at]: float(firsts[at] / firsts.sum()) for at in order}), notes


def _without_crowd(ordered: np.ndarray) -> np.ndarray:
    """The scores below a chasm, if a crowd of rows lies beyond one. Otherwise all, which errs towards fewer alarms."""
    if len(ordered) < 200:
        return ordered
    step = max(len(ordered) // 200, 5)
    gaps = ordered[step:] - ordered[:-step]
    for at in range(int((1 - MOST_APART) * len(ordered)), len(gaps) - 2 * step, step):
        # Rows are far sparser here than in some stretch above, which a tail that merely thins out never is.
        if CHASM * gaps[at] > np.median(np.sort(gaps[at + step :])[: 2 * step]) and gaps[at] > 0.1:
            return ordered[: at + step // 2]
    return ordered
