"""Reducing a table to a few coordinates."""

import numpy as np

from fitwright.errors import InputError
from fitwright.features.basis import LEVEL, LOW
from fitwright.features.projection import MOST_ROWS, PCA, Components, above_noise, projected
from fitwright.learners.kernel_centres import ROWS_A_CENTRE
from fitwright.unlabelled.points import nearest, stand_ins
from fitwright.unlabelled.reduction import TSNE, Anchors, Loading, ReductionModel
from fitwright.unlabelled.rows import Rows
from fitwright.unlabelled.space import Space

MOST_AXES, JUDGED_ROWS = 50, 1000
ANCHORS_A_SECOND, FEWEST_ANCHORS, MOST_ANCHORS = 50, 300, 2000


def reduce(rows: Rows, method: str, count: int | None, seed: int, seconds: float) -> ReductionModel:
    space = Space.of(rows.table, seed)
    standard = space.standardised(space.encoding.apply(rows.first(MOST_ROWS)))
    strong, most = above_noise(standard, seed), min(standard.shape[1], len(standard) - 1)
    if method == TSNE and count not in (None, 2, 3):
        raise InputError(f"A map has 2 or 3 --dimensions, not {count}.")
    if method != TSNE and count and count > most:
        raise InputError(f"This table has room for {most:,} --dimensions at most, not {count:,}.")
    projection = anchors = neighbourly = None
    shares, sampled = np.zeros(0), MOST_ROWS
    if method == TSNE:
        space = space.narrowed(standard, MOST_AXES)
        points = space.narrow(standard)
        # Three dimensions take about three times as long.
        sampled = ROWS_A_CENTRE * int(
            np.clip(ANCHORS_A_SECOND * seconds / (2 if count == 3 else 1), FEWEST_ANCHORS, MOST_ANCHORS)
        )
        anchors = _mapped(points[:sampled], count or 2, seed)
        scores = anchors.place(points)
        neighbourly = _trustworthiness(points[-JUDGED_ROWS:], scores[-JUDGED_ROWS:])
        rebuilt = _by_neighbours(scores, standard)
    else:
        weights, loadings = projected(standard, method, count or min(max(strong, 2 if method == PCA else 1), most))
        projection = Components(np.ascontiguousarray(weights, np.float32), standard.mean(axis=0))
        scores = projection.apply(standard)
        rebuilt = loadings**2 * (scores.var(axis=0) if method == PCA else 1)
        shares, rebuilt = rebuilt.sum(axis=0) / (standard.var(axis=0).sum() + 1e-30), rebuilt.sum(axis=1)
    source = rows.source(space.owners, sampled)
    owners, variances = np.array(space.owners), standard.var(axis=0)
    explained = {
        name: float(np.clip(rebuilt[owners == name].sum() / (variances[owners == name].sum() + 1e-30), 0, 1))
        for name in source.schema.names
    }
    found = _loadings(rows, space, standard, scores)
    return ReductionModel(
        source,
        space.only(source.schema),
        method,
        projection,
        anchors,
        tuple(shares.tolist()),
        strong,
        found,
        explained,
        neighbourly,
    )


def _mapped(points: np.ndarray, count: int, seed: int) -> Anchors:
    from sklearn.manifold import TSNE

    anchors = stand_ins(points)
    if len(anchors) <= count + 1 or anchors.shape[1] < count:
        return Anchors(anchors, np.ascontiguousarray(np.pad(anchors, ((0, 0), (0, count)))[:, :count]))
    found = TSNE(count, perplexity=min(20, (len(anchors) - 1) / 3), max_iter=600, random_state=seed)
    return Anchors(anchors, np.ascontiguousarray(found.fit_transform(anchors), np.float32))


def _trustworthiness(points: np.ndarray, places: np.ndarray) -> float:
    from sklearn.manifold import trustworthiness

    return float(trustworthiness(points, places, n_neighbors=min(10, (len(points) - 1) // 3)))


def _by_neighbours(places: np.ndarray, standard: np.ndarray) -> np.ndarray:
    """The variance of each column that a row's neighbours on the map account for."""
    half = min(len(places) // 2, 3000)
    which = nearest(places[half : 2 * half], places[:half], 5)[0]
    misses = standard[half : 2 * half] - sum(standard[each] for each in which.T) / which.shape[1]
    return standard.var(axis=0) - (misses**2).mean(axis=0)


def _loadings(rows: Rows, space: Space, standard: np.ndarray, scores: np.ndarray) -> tuple[Loading, ...]:
    first, second = ((each - each.mean(axis=0)) / (each.std(axis=0) + 1e-12) for each in (standard, scores))
    columns, (speller, order), found = {each.name: each for each in rows.table.schema.columns}, rows.speller(), []
    for name, kind, code, correlations in zip(
        space.owners, space.basis.kinds, space.basis.recipe[LOW], first.T @ second / len(first), strict=True
    ):
        level = speller.value(columns[name], rows.table.values[name][order], float(code)) if kind == LEVEL else ""
        found.append(Loading(name, level, tuple(correlations.astype(np.float64).round(4).tolist())))
    return tuple(found)
