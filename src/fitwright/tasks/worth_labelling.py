"""The unlabelled rows whose labels would teach the most: those the model doubts, and no two alike."""

import numpy as np

from fitwright.features.basis import Basis
from fitwright.features.step import Matrix
from fitwright.problem.cases import Answers
from fitwright.problem.target import Target

MOST_CONSIDERED = 4000
SHORTLIST = 200
LISTED = 20


def worth_labelling(matrix: Matrix, answers: Answers, has_labels: bool) -> list[int]:
    """Positions among these rows, the most useful first."""
    doubts = _doubts(answers, has_labels)
    shortlist = np.argsort(-doubts, kind="stable")[: min(SHORTLIST, max(LISTED, len(doubts) // 5))]
    points = Basis(tame=True).fit(matrix, Target(doubts), 0)[1].values[shortlist]
    chosen, nearest = [0], np.full(len(shortlist), np.inf)
    while len(chosen) < min(LISTED, len(shortlist)):
        nearest = np.minimum(nearest, np.linalg.norm(points - points[chosen[-1]], axis=1))
        nearest[chosen] = -1
        chosen.append(int(np.argmax(nearest * (doubts[shortlist] + 1e-12))))
    return shortlist[chosen].tolist()


def _doubts(answers: Answers, has_labels: bool) -> np.ndarray:
    if answers.bounds is not None:
        widths = np.diff(answers.bounds, axis=-1).reshape(len(answers.bounds), -1)
        return (widths / (widths.mean(axis=0) + 1e-300)).mean(axis=1)
    if has_labels:
        return (answers.values * (1 - answers.values)).sum(axis=1)
    second, first = np.partition(answers.values, -2, axis=1)[:, -2:].T
    return 1 - (first - second)
