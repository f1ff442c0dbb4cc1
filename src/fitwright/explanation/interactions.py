"""Pairs of columns in which the effect of one depends on the other."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from fitwright.data.describing import Speller
from fitwright.evaluation.deciding import smooth_criterion
from fitwright.evaluation.noise import Clusters
from fitwright.explanation.effects import Grid, dependence, grid_of, output_of
from fitwright.explanation.probe import Probe
from fitwright.explanation.sample import Sample, some_rows
from fitwright.problem.cases import Terms
from fitwright.problem.criteria import criterion_named
from fitwright.problem.target import Task

NANOSECONDS = 3e8  # of estimated work
MOST_COLUMNS, MOST_LISTED, MOST_DRAWN = 8, 4, 2
FEWEST_ROWS, MOST_ROWS = 64, 1000
LINES = 3
TEST_NANOSECONDS, LUCK = 1e8, 0.004
DONORS, SLOW_NANOSECONDS = 3, 2e4  # a slower model gets one donor for each row
STRONG = 0.03  # a blend that learned from separate effects shows less


@dataclass(frozen=True)
class Joint:
    along: Grid
    lines: Grid
    output: str
    means: np.ndarray  # (lines, points)


@dataclass(frozen=True)
class Interaction:
    columns: tuple[str, str]
    share: float  # of the variance of the answers, which needs both columns at once
    is_strong: bool  # large, and borne out by any held-out labels
    joint: Joint | None


def interactions(
    probe: Probe, cells: np.ndarray, ranked: Sequence[int], speller: Speller, sample: Sample | None
) -> tuple[Interaction, ...]:
    """Strongest first. Swapping two columns together does what swapping each does, unless they interact."""
    columns = list(ranked[:MOST_COLUMNS])
    if not (pairs := list(combinations(columns, 2))):
        return ()
    swaps = [(), *((at,) for at in columns), *pairs]
    count = int(np.clip(NANOSECONDS / probe.nanoseconds / len(swaps), FEWEST_ROWS, MOST_ROWS))
    rows, donors = cells[np.random.default_rng(0).integers(len(cells), size=(2, count))]
    values = np.array([probe.values(_swapped(rows, donors, swap)) for swap in swaps])
    scales = [np.array([probe.additive(each) for each in values])]
    if probe.model.meaning.task is Task.ORDINAL:  # effects may add up along the order, and not for each class
        along = np.clip(values @ np.linspace(0, 1, values.shape[2])[:, None], 0.01, 0.99)
        scales += [along, np.log(along / (1 - along))]
    if not all(each[0].var(axis=0).sum() > 1e-12 for each in scales):
        return ()

    def share(pair: tuple[int, int], answers: np.ndarray) -> float:
        neither, first, second, both = (answers[swaps.index(swap)] for swap in ((), pair[:1], pair[1:], pair))
        return float(((neither - first - second + both) ** 2).sum() / (4 * count) / neither.var(axis=0).sum())

    shares = {pair: min(share(pair, each) for each in scales) for pair in pairs}
    pairs = sorted(pairs, key=lambda pair: -shares[pair])[:MOST_LISTED]

    def counts(pair: tuple[int, int]) -> bool:
        return shares[pair] >= STRONG and (sample is None or _holds_up(probe, sample, pair))

    with ThreadPoolExecutor(probe.threads) as pool:
        verdicts = list(pool.map(counts, pairs))
    found: list[Interaction] = []
    for pair, is_strong in zip(pairs, verdicts, strict=True):
        is_drawn = is_strong and sum(each.is_strong for each in found) < MOST_DRAWN
        names = probe.columns[pair[0]].name, probe.columns[pair[1]].name
        found.append(
            Interaction(names, shares[pair], is_strong, _joint(probe, cells, pair, speller) if is_drawn else None)
        )
    return tuple(found)


def _swapped(rows: np.ndarray, donors: np.ndarray, columns: tuple[int, ...]) -> np.ndarray:
    changed = rows.copy()
    changed[:, columns] = donors[:, columns]
    return changed


def _holds_up(probe: Probe, sample: Sample, pair: tuple[int, int]) -> bool:
    """Whether the labels side with the pair's joint part, once that is taken out of the held-out answers."""
    meaning, random = probe.model.meaning, np.random.default_rng(0)
    times = DONORS if sample.nanoseconds < SLOW_NANOSECONDS else 1
    rows = some_rows(len(sample), np.clip(TEST_NANOSECONDS / sample.nanoseconds / (6 * times), 100 + 150 * times, 5000))
    cells, cases = sample.cells[rows], sample.cases.take(rows)
    scores = sample.rescore(cells, rows)

    def joint_part() -> np.ndarray:
        mine, places = np.tile(cells, (times, 1)), np.tile(rows, times)
        donors = _swapped(random.permutation(mine), random.permutation(mine), pair[:1])
        first, second, both = (
            sample.rescore(_swapped(mine, donors, swap), places) for swap in (pair[:1], pair[1:], pair)
        )
        return scores + (both - first - second).reshape(times, *scores.shape).mean(axis=0)

    # Two independent estimates, or the noise of taking one out would itself seem to need putting back.
    without, part = scores - joint_part(), joint_part()
    criterion, clusters = smooth_criterion(meaning, probe.model.criterion), Clusters(cases)
    if meaning.task is Task.RANKING:
        criterion = criterion_named("mse", Terms(Task.REGRESSION))
    less, more = (clusters.estimate(criterion, meaning.answers(without + side * part)) for side in (-0.1, 0.1))
    gain = more - less
    return gain.value * criterion.sign > 0 and gain.p_value < LUCK


def _joint(probe: Probe, cells: np.ndarray, pair: tuple[int, int], speller: Speller) -> Joint:
    first, second = sorted(pair, key=lambda at: len(np.unique(cells[:, at])) <= 2 or bool(probe.columns[at].levels))
    along = grid_of(probe.columns[first], cells[:, first], speller, most=10)
    lines = grid_of(probe.columns[second], cells[:, second], speller, LINES + bool(probe.columns[second].levels))
    means = dependence(probe, cells, [second, first], np.array(list(product(lines.values, along.values)))).mean(axis=0)
    output = output_of(probe, means)
    return Joint(along, lines, probe.model.meaning.outputs[output], means[:, output].reshape(len(lines.values), -1))
