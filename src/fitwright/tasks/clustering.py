"""Finding the segments of a table."""

from dataclasses import replace

import numpy as np

from fitwright.data.table import Table
from fitwright.errors import InputError
from fitwright.unlabelled.choosing import Candidate, Chooser
from fitwright.unlabelled.partitions import AGGLOMERATIVE, KMEANS, MIXTURE, TITLES, Parter, Way
from fitwright.unlabelled.points import Bells, nearest, stand_ins
from fitwright.unlabelled.profiles import profiles_of
from fitwright.unlabelled.relevance import column_weights, dithered
from fitwright.unlabelled.rows import Rows
from fitwright.unlabelled.segments import Placer, SegmentModel, Tried
from fitwright.unlabelled.space import Space

CHOICE_ROWS, PROFILE_ROWS, MOST_AXES = 2000, 20_000, 30
PARTS, FEWEST_TO_PART = 3, 30  # sub-segments of a segment, and the rows that it needs for them
FEW_COLUMNS, FEWEST_WHOLE, LEAST_WHOLE = 6, 30, 0.1
UNLIKE = 1.5  # times the distance that 99% of a segment's rows are within
UNRELATED = "goes with no other column"


def cluster(
    rows: Rows, method: str | None, count: int | None, kept: set[str], seed: int, deadline: float
) -> tuple[SegmentModel, list[str]]:
    if count and count > rows.table.rows // 3:
        raise InputError(f"{rows.table.rows:,} rows are too few for {count:,} segments. Ask for fewer --clusters.")
    space, weights = Space.of(rows.table, seed), column_weights(rows.table) | dict.fromkeys(kept, 1.0)
    each = np.array([weights[name] for name in space.owners], np.float32)
    is_hopeless = not each.any() and not count
    space = space.weighted(each / each.max()) if each.any() else space
    standard = space.standardised(_to_choose_on(space, rows))
    space = space.narrowed(standard, MOST_AXES)
    points = space.narrow(standard)

    chooser = Chooser(points, space.narrow(dithered(standard, np.random.default_rng(seed))), seed, deadline - 1)
    chosen = None if is_hopeless else chooser.choose((method,) if method else tuple(TITLES), count)
    if count and not chosen:
        fix = (
            f"{TITLES[method]} does not find that many. Try --method kmeans."
            if method
            else "There are too few different rows."
        )
        raise InputError(f"No partition has {count} segments of at least three rows: {fix}")
    everyone = space.points(rows.table)
    placer, leaves = _placer(chosen, chooser.parter, everyone, method == AGGLOMERATIVE, seed)
    placer, leaves = _by_size(placer, leaves, placer.place(everyone)[0])
    placed, spans = placer.place(everyone)

    shown = replace(rows, table=rows.first(PROFILE_ROWS), places=rows.places[:PROFILE_ROWS])
    speller, order = shown.speller()
    table = Table(shown.table.schema, {name: cells[order] for name, cells in shown.table.values.items()}, len(order))
    has_parts = len(leaves) > leaves.max() + 1
    source = rows.source(space.owners, CHOICE_ROWS, UNRELATED)
    model = SegmentModel(
        source,
        space.only(source.schema),
        placer,
        leaves,
        _tree(everyone, placed, leaves),
        np.array([UNLIKE * np.quantile(spans[placed == at], 0.99) + 1e-3 for at in range(len(leaves))], np.float64),
        profiles_of(table, leaves[placed[order]], leaves.max() + 1, speller),
        profiles_of(table, placed[order], len(leaves), speller) if has_parts else (),
        _tried(chosen) if chosen else None,
        tuple(map(_tried, chooser.candidates)),
    )
    return model, ["There was no time to try every partition. Give more --seconds."] * chooser.was_hurried


def _to_choose_on(space: Space, rows: Rows) -> np.ndarray:
    """Among few columns, filled gaps lie in stripes that would pass for segments, so whole rows are preferred."""
    values, used = space.encoding.apply(rows.table), np.unique(space.basis.sources)
    is_whole = ~np.isnan(values[:, used]).any(axis=1)
    if len(used) <= FEW_COLUMNS and is_whole.sum() >= max(FEWEST_WHOLE, LEAST_WHOLE * len(values)):
        values = values[is_whole]
    return values[:CHOICE_ROWS]


def _tried(candidate: Candidate) -> Tried:
    return Tried(candidate.way.method, candidate.count, candidate.kind, candidate.is_joined, candidate.stability)


def _placer(
    chosen: Candidate | None, parter: Parter, everyone: np.ndarray, has_parts: bool, seed: int
) -> tuple[Placer, np.ndarray]:
    """And the segment of each leaf."""
    points = parter.points
    if chosen is None:
        return Placer(everyone.mean(axis=0, keepdims=True), np.zeros(1, np.int64)), np.zeros(1, np.int64)
    numbers = np.arange(chosen.count)
    if not chosen.is_joined and chosen.count == chosen.way.setting and chosen.way.method == MIXTURE:
        return Placer((bells := parter.bells(chosen.count)).centres, numbers, bells), numbers
    if not chosen.is_joined and chosen.count == chosen.way.setting and chosen.way.method == KMEANS:
        from sklearn.cluster import KMeans

        polished = KMeans(chosen.count, init=parter.centres(chosen.count), n_init=1, max_iter=20).fit(everyone)
        return Placer(polished.cluster_centers_.astype(np.float32), numbers), numbers
    labels, leaves = np.empty(len(points), np.intp), list[int]()
    for segment in numbers.tolist():
        own = chosen.labels == segment
        is_parted = has_parts and own.sum() >= FEWEST_TO_PART
        parts = (
            Parter(points[own], seed).labels(Way(AGGLOMERATIVE, PARTS)) if is_parted else np.zeros(own.sum(), np.intp)
        )
        labels[own] = len(leaves) + parts
        leaves += [segment] * (parts.max() + 1)
    centres = [stand_ins(points[labels == leaf]) for leaf in range(len(leaves))]
    owners = np.repeat(np.arange(len(leaves)), list(map(len, centres)))
    # The mean of three rows of a curved group may fall among those of another.
    is_home = labels[nearest(np.concatenate(centres), points)[0][:, 0]] == owners
    is_home |= np.bincount(owners, is_home)[owners] == 0
    return Placer(np.concatenate(centres)[is_home], owners[is_home]), np.array(leaves)


def _by_size(placer: Placer, leaves: np.ndarray, placed: np.ndarray) -> tuple[Placer, np.ndarray]:
    """Renumbered from the largest. A leaf that won no row goes."""
    sizes = np.bincount(placed, minlength=len(leaves))
    segments = np.argsort(np.argsort(-np.bincount(leaves, sizes), kind="stable"))[leaves]
    order = np.lexsort((-sizes, segments))
    order = order[sizes[order] > 0]
    numbers = np.full(len(leaves), -1)
    numbers[order] = np.arange(len(order))
    used, bells = numbers[placer.owners] >= 0, placer.bells
    bells = bells and Bells(*(each[used] for each in vars(bells).values()))
    return Placer(placer.centres[used], numbers[placer.owners[used]], bells), segments[order]


def _tree(points: np.ndarray, placed: np.ndarray, leaves: np.ndarray) -> np.ndarray:
    """Ward's merges of the leaves, within segments first."""
    groups = {
        at: (points[placed == at].mean(axis=0, dtype=np.float64), np.mean(placed == at), leaf)
        for at, leaf in enumerate(leaves)
    }
    merges, height = [], 0.0
    while len(groups) > 1:
        names = list(groups)
        means, shares, segments = map(np.array, zip(*groups.values(), strict=True))
        costs = np.sqrt(2 * np.outer(shares, shares) / np.add.outer(shares, shares)) * np.linalg.norm(
            means[:, None] - means, axis=2
        )
        apart = 1e9 * np.not_equal.outer(segments, segments) + np.diag(np.full(len(names), np.inf))
        first, second = np.unravel_index((costs + apart).argmin(), costs.shape)
        height, share = max(height, costs[first, second]), shares[first] + shares[second]
        merges.append((names[first], names[second], height))
        del groups[names[first]], groups[names[second]]
        mean = (shares[first] * means[first] + shares[second] * means[second]) / share
        number = len(leaves) + len(merges) - 1
        groups[number] = mean, share, segments[first] if segments[first] == segments[second] else -number
    return np.array(merges, np.float64).reshape(-1, 3)
