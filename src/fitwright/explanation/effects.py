"""Partial dependence: the answers of some rows as one column is set to each of its values in turn."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fitwright.data.describing import Speller
from fitwright.data.table import Column, Kind
from fitwright.explanation.probe import Probe
from fitwright.explanation.sample import some_rows

NANOSECONDS = 8e7  # of estimated work for each column
FEWEST_ROWS, MOST_ROWS, DRAWN_ROWS = 30, 300, 25
MOST_POINTS, MOST_LEVELS = 16, 8
LEAST_GAPS = 0.02  # as a share of the rows, for a blank to count as a level


@dataclass(frozen=True)
class Grid:
    column: str
    kind: Kind
    values: np.ndarray
    labels: tuple[str, ...]
    is_ordered: bool


@dataclass(frozen=True)
class Effect:
    grid: Grid
    output: str  # the positive class, or else the class or target that the column moves most
    mean: np.ndarray
    rows: np.ndarray  # (some rows, points)


def grid_of(column: Column, values: np.ndarray, speller: Speller, most: int = MOST_POINTS) -> Grid:
    filled = values[~np.isnan(values)]
    points, counts = np.unique(filled, return_counts=True)
    if column.levels:
        points = points[np.argsort(-counts, kind="stable")[: min(most, MOST_LEVELS)]]
    elif len(points) > most:
        edge = 0.02 if most > MOST_LEVELS else 0.1
        shares = np.linspace(edge, 1 - edge, most)
        usual = np.unique(np.quantile(filled, shares, method="nearest"))
        points = (
            usual if len(usual) > most / 4 else np.unique(np.quantile([points[0], *points], shares, method="lower"))
        )
    is_ordered = not column.levels and len(points) > 2
    if not is_ordered and len(filled) <= (1 - LEAST_GAPS) * len(values):
        points = np.append(points, np.nan)
    labels = tuple(speller.value(column, values, point) for point in points)
    return Grid(column.name, column.kind, points, labels, is_ordered)


def dependence(probe: Probe, cells: np.ndarray, columns: Sequence[int], points: np.ndarray) -> np.ndarray:
    """Shaped (rows, points, outputs). Each point has a value for each of the columns."""
    count = int(np.clip(NANOSECONDS / probe.nanoseconds / len(points), FEWEST_ROWS, MOST_ROWS))
    changed = np.repeat(
        np.random.default_rng(0).permutation(cells[some_rows(len(cells), count)])[:, None], len(points), 1
    )
    changed[:, :, columns] = points
    return probe.values(changed.reshape(-1, cells.shape[1])).reshape(len(changed), len(points), -1)


def output_of(probe: Probe, means: np.ndarray) -> int:
    """`means` is (points, outputs)."""
    meaning = probe.model.meaning
    moves = np.ptp(means if meaning.target.labels else probe.additive(means), axis=0)
    return int(moves.argmax()) if meaning.terms.positive is None else meaning.terms.positive


def effect(probe: Probe, cells: np.ndarray, at: int, speller: Speller) -> Effect:
    grid = grid_of(probe.columns[at], cells[:, at], speller)
    values = dependence(probe, cells, [at], grid.values[:, None])
    output = output_of(probe, values.mean(axis=0))
    return Effect(
        grid, probe.model.meaning.outputs[output], values[..., output].mean(0), values[:DRAWN_ROWS, :, output]
    )
