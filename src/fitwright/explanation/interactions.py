"""Pairs of columns in which the effect of one depends on the other."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from fitwright.data.describing import Speller
from fitwright.explanation.effects import Grid, dependence, grid_of, output_of
from fitwright.explanation.probe import Probe

NANOSECONDS = 3e8  # of estimated work
MOST_COLUMNS, MOST_LISTED, MOST_DRAWN = 8, 5, 2
FEWEST_ROWS, MOST_ROWS = 100, 1000
LINES = 3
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
    is_strong: bool
    joint: Joint | None


def interactions(probe: Probe, cells: np.ndarray, ranked: Sequence[int], speller: Speller) -> tuple[Interaction, ...]:
    """Strongest first. Swapping two columns together does what swapping each does, unless they interact."""
    columns = list(ranked[:MOST_COLUMNS])
    if not (pairs := list(combinations(columns, 2))):
        return ()
    swaps = [(), *((at,) for at in columns), *pairs]
    count = int(np.clip(NANOSECONDS / probe.nanoseconds / len(swaps), FEWEST_ROWS, MOST_ROWS))
    rows, donors = cells[np.random.default_rng(0).integers(len(cells), size=(2, count))]
    answers = {}
    for swap in swaps:
        changed = rows.copy()
        changed[:, swap] = donors[:, swap]
        answers[swap] = probe.additive(probe.values(changed))
    variance = float(answers[()].var(axis=0).sum())
    if not variance > 1e-12:
        return ()
    shares = {
        pair: float(((answers[()] - answers[pair[:1]] - answers[pair[1:]] + answers[pair]) ** 2).sum() / (4 * count))
        / variance
        for pair in pairs
    }
    return tuple(
        Interaction(
            (probe.columns[pair[0]].name, probe.columns[pair[1]].name),
            shares[pair],
            shares[pair] >= STRONG,
            _joint(probe, cells, pair, speller) if place < MOST_DRAWN and shares[pair] >= STRONG else None,
        )
        for place, pair in enumerate(sorted(pairs, key=lambda pair: -shares[pair])[:MOST_LISTED])
    )


def _joint(probe: Probe, cells: np.ndarray, pair: tuple[int, int], speller: Speller) -> Joint:
    first, second = sorted(pair, key=lambda at: len(np.unique(cells[:, at])) <= 2 or bool(probe.columns[at].levels))
    along = grid_of(probe.columns[first], cells[:, first], speller, most=10)
    lines = grid_of(probe.columns[second], cells[:, second], speller, LINES + bool(probe.columns[second].levels))
    means = dependence(probe, cells, [second, first], np.array(list(product(lines.values, along.values)))).mean(axis=0)
    output = output_of(probe, means)
    return Joint(along, lines, probe.model.meaning.outputs[output], means[:, output].reshape(len(lines.values), -1))
