"""How much worse a model does on held-out rows when a column is shuffled."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from fitwright.evaluation.noise import Clusters, Estimate
from fitwright.explanation.probe import Probe
from fitwright.explanation.sample import Sample, some_rows
from fitwright.problem.criteria import Criterion

NANOSECONDS = 1.2e9  # of estimated work
SCREENING_NANOSECONDS = 4e8
MOST_COLUMNS = 30  # the rest are shuffled together
FEWEST_ROWS, MOST_ROWS, MOST_SHUFFLES = 400, 10_000, 5
LEAST_SHARE = 0.02  # of the strongest column's rise, for a driver


@dataclass(frozen=True)
class Importance:
    column: str | None  # None for all the columns that were not shuffled one by one
    rise: float  # of the loss, or the fall of a score for which more is better
    low: float
    high: float
    is_driver: bool  # beyond noise, after allowing for the number of columns


@dataclass(frozen=True)
class Importances:
    criterion: str
    rows: int
    columns: tuple[Importance, ...]  # strongest first
    others: int


def by_sensitivity(probe: Probe, cells: np.ndarray) -> list[int]:
    """The used columns, the most moving first."""
    moves = sensitivities(probe, cells, SCREENING_NANOSECONDS)
    return sorted(moves, key=lambda at: -moves[at])


def sensitivities(probe: Probe, cells: np.ndarray, nanoseconds: float) -> dict[int, float]:
    """How far swapping each used column moves the answers. That needs no labels, and few rows."""
    count = int(np.clip(nanoseconds / probe.nanoseconds / max(len(probe.used), 1), 6, 200))
    random = np.random.default_rng(0)
    rows = cells[random.integers(len(cells), size=count)]
    before, moves = probe.additive(probe.values(rows)), []
    step = max(probe.block_rows // count, 1)
    for start in range(0, len(probe.used), step):
        columns = probe.used[start : start + step]
        changed = np.repeat(rows[None], len(columns), axis=0)
        for each, at in zip(changed, columns, strict=True):
            # Drawn from the different values, so that a rare flag is tried too.
            each[:, at] = random.choice(np.unique(cells[:2000, at]), count)
        after = probe.additive(probe.values(changed.reshape(-1, cells.shape[1]))).reshape(len(columns), *before.shape)
        moves += np.abs(after - before).mean(axis=(1, 2)).tolist()
    return dict(zip(probe.used, moves, strict=True))


def importances(probe: Probe, sample: Sample, criterion: Criterion) -> Importances:
    columns = probe.used if len(probe.used) <= MOST_COLUMNS + 1 else by_sensitivity(probe, sample.cells)
    rest = columns[MOST_COLUMNS:] if len(columns) > MOST_COLUMNS + 1 else []
    groups = [[at] for at in columns[: len(columns) - len(rest)]] + [rest] * bool(rest)
    affordable = NANOSECONDS / sample.nanoseconds / (len(groups) + 1)
    rows = some_rows(len(sample), np.clip(affordable, FEWEST_ROWS, MOST_ROWS), sample.cases.queries)
    shuffles = int(np.clip(min(affordable, MOST_ROWS) / len(rows), 1, MOST_SHUFFLES))
    cells, clusters, meaning = sample.cells[rows], Clusters(sample.cases.take(rows)), probe.model.meaning
    random = np.random.default_rng(0)
    donors = np.concatenate([random.permutation(len(rows)) for _ in range(shuffles)])
    # Most of a row that a model learned from would bring back what it memorised, so those come from the same fold.
    folds = np.zeros(len(rows)) if sample.folds is None else sample.folds[rows]
    places = np.argsort(np.argsort(folds, kind="stable"))
    fellows = np.concatenate([np.lexsort((random.random(len(rows)), folds))[places] for _ in range(shuffles)])

    def estimate(group: list[int]) -> Estimate:
        times = shuffles if group else 1
        changed = np.tile(cells, (times, 1))
        changed[:, group] = cells[:, group][(fellows if len(group) > 1 else donors)[: len(changed)]]
        scores = np.split(sample.rescore(changed, np.tile(rows, times)), times)
        found = [clusters.estimate(criterion, meaning.answers(each)) for each in scores]
        effects = zip(*(each.effects for each in found), strict=True)
        return Estimate(float(np.mean([each.value for each in found])), tuple(np.mean(way, axis=0) for way in effects))

    with ThreadPoolExecutor(probe.threads) as pool:
        whole, *shuffled = pool.map(estimate, [[], *groups])
    rises = [whole - each if criterion.higher_is_better else each - whole for each in shuffled]
    strongest = max((rise.value for rise in rises), default=0.0)
    found = [
        Importance(
            None if group is rest else probe.columns[group[0]].name,
            rise.value,
            rise.value - rise.margin,
            rise.value + rise.margin,
            group is not rest and rise.value > max(LEAST_SHARE * strongest, 0) and rise.p_value * len(groups) < 0.05,
        )
        for group, rise in zip(groups, rises, strict=True)
        if np.isfinite(rise.value)
    ]
    found.sort(key=lambda each: (each.column is None, -each.rise))
    return Importances(criterion.name, len(rows), tuple(found), len(rest))
