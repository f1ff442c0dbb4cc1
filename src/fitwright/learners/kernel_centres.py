"""Where a kernel machine puts its regions and its centres."""

import numpy as np

from fitwright.compiling import compiled
from fitwright.model.forms.kernel import distances

ROWS_A_CENTRE = 3
OVERLAP = 1.4


def spans_between(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    spans = np.empty((len(points), len(centres)), np.float32)
    distances(points, np.ascontiguousarray(centres.T), spans)
    return spans


def regions_of(points: np.ndarray, size: int, random: np.random.Generator) -> tuple[np.ndarray, list[np.ndarray]]:
    """Anchors, and the rows that each one's machine learns from: its own, and those just over its border."""
    if len(points) <= 1.3 * size:
        return points.mean(axis=0, keepdims=True), [np.arange(len(points))]
    count = int(np.ceil(OVERLAP * len(points) / size))
    sample = points[: 200 * count]
    anchors = sample[random.choice(len(sample), count, replace=False)]
    # Only a few rounds of k-means: the anchors then still follow the density, so regions stay alike in size.
    for _ in range(3):
        belongs = spans_between(sample, anchors).argmin(axis=1)[:, None] == np.arange(len(anchors))
        belongs = belongs[:, belongs.sum(axis=0) >= 10].astype(np.float32)
        anchors = belongs.T @ sample / belongs.sum(axis=0)[:, None]
    margins = spans_between(anchors, points)
    margins -= margins.min(axis=0)
    members = []
    for margin in margins:
        wanted = int(np.clip(OVERLAP * np.count_nonzero(margin == 0), size / 2, min(1.6 * size, len(points))))
        members.append(np.sort(np.argpartition(margin, wanted - 1)[:wanted]))
    return anchors, members


def centres_of(points: np.ndarray) -> np.ndarray:
    """Means of separate groups of at least three different rows, so that a model file holds no training row."""
    _, firsts = np.unique(points.astype(np.float64) @ np.sqrt(np.arange(2, points.shape[1] + 2)), return_index=True)
    distinct = points[np.sort(firsts)]
    if len(distinct) < ROWS_A_CENTRE:
        return np.zeros((1, points.shape[1]), np.float32)
    groups = np.empty((len(distinct) // ROWS_A_CENTRE, ROWS_A_CENTRE), np.int64)
    centred = distinct - distinct.mean(axis=0)
    _group(centred @ centred.T, np.einsum("rc,rc->r", centred, centred) / 2, groups)
    return distinct[groups].mean(axis=1)


@compiled
def _group(products: np.ndarray, half_squares: np.ndarray, groups: np.ndarray) -> None:
    """Each row that is still free takes its two nearest free rows. A row is taken by making it far from all."""
    row = 0
    for group in range(len(groups)):
        while half_squares[row] == np.inf:
            row += 1
        half_squares[row] = np.inf
        nearest, second, least, next_least = row, row, np.inf, np.inf
        for other in range(row + 1, len(products)):
            span = half_squares[other] - products[row, other]
            if span < next_least:
                if span < least:
                    second, next_least, nearest, least = nearest, least, other, span
                else:
                    second, next_least = other, span
        half_squares[nearest] = half_squares[second] = np.inf
        groups[group, 0], groups[group, 1], groups[group, 2] = row, nearest, second
