"""Forecasts to make, as rows that any learner can take."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from fitwright.features.step import Matrix
from fitwright.forecasting.calendars import calendar_columns
from fitwright.forecasting.inputs import input_columns, peer_means
from fitwright.forecasting.outline import Outline
from fitwright.forecasting.panel import Asks, Panel
from fitwright.forecasting.past import Past
from fitwright.forecasting.rules import OF_LOGARITHMS, SMOOTHING, reading_of

CHUNK_CELLS, CHUNK_ROWS = 1_000_000, 30_000
WILDEST = 1e4


@dataclass(frozen=True)
class Described:
    """A learner predicts `(value - anchor) / scale`, so that series of all sizes teach one another."""

    matrix: Matrix
    names: tuple[str, ...]
    rules: np.ndarray  # (forecasts, rules)
    rule_names: tuple[str, ...]
    anchor: np.ndarray
    scale: np.ndarray
    noise: np.ndarray
    count: np.ndarray
    is_nonnegative: np.ndarray

    def take(self, rows: np.ndarray) -> Described:
        taken: dict[str, Any] = {name: part[rows] for name, part in vars(self).items() if isinstance(part, np.ndarray)}
        return replace(self, matrix=Matrix(self.matrix.values[rows], self.matrix.levels), **taken)

    def values_of(self, scores: np.ndarray) -> np.ndarray:
        return self.anchor + self.scale * scores


class Describer:
    """Nothing after a forecast's origin reaches its row, but for the inputs that are known in advance."""

    def __init__(self, panel: Panel, outline: Outline, level: float | None) -> None:
        self._panel, self._outline, self._level = panel, outline, level
        self._calendar = list(calendar_columns(panel.times(outline), panel.start, outline))
        self._peers = peer_means(panel, outline)

    def part(self, asks: Asks) -> Described:
        with np.errstate(all="ignore"):
            return _part(self._panel, asks, self._outline, self._level, self._calendar, self._peers)

    def each[Result](self, asks: Asks, work: Callable[[Asks], Result], threads: int) -> list[Result]:
        parts = [asks.part(*views) for views in _chunks(asks, self._panel.values.shape[1])]
        if len(parts) == 1:
            return [work(asks)]
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(work, parts))


def describe(panel: Panel, asks: Asks, outline: Outline, level: float | None, threads: int) -> Described:
    describer = Describer(panel, outline, level)
    parts = describer.each(asks, describer.part, threads)
    first = parts[0]
    arrays = [name for name, each in vars(first).items() if isinstance(each, np.ndarray)]
    matrix = Matrix(np.concatenate([each.matrix.values for each in parts]), first.matrix.levels)
    joined: dict[str, Any] = {name: np.concatenate([vars(each)[name] for each in parts]) for name in arrays}
    return replace(first, matrix=matrix, **joined)


def _chunks(asks: Asks, periods: int) -> list[tuple[int, int]]:
    cells = np.cumsum(np.diff(asks.series, prepend=-1) != 0) * periods
    rows = np.searchsorted(asks.views, np.arange(len(asks.series)))
    borders = np.flatnonzero(np.diff((cells / CHUNK_CELLS + rows / CHUNK_ROWS).astype(np.int64))) + 1
    return list(pairwise([0, *borders.tolist(), len(asks.series)]))


def _part(
    panel: Panel,
    asks: Asks,
    outline: Outline,
    level: float | None,
    calendar: list[tuple[str, np.ndarray, int]],
    peers: dict[tuple[int, int], np.ndarray],
) -> Described:
    series, local = np.unique(asks.series, return_inverse=True)
    past = Past.of(panel.values[series], local, asks.origins, asks.views, asks.steps)
    found, whose, targets = reading_of(past, outline, level), asks.of_series, asks.targets
    # A series that has only ever been 0 has no size of its own.
    scale = np.where(found.scale > 0, found.scale, outline.least_scale)
    anchor = np.maximum(
        found.rules.get(OF_LOGARITHMS, found.rules[SMOOTHING]), np.where(found.is_nonnegative, 0, -np.inf)
    )
    # For demand, that makes the target a ratio, as the effect of a promotion or a holiday is.
    scale = np.maximum(anchor, 0.3 * scale) if outline.is_nonnegative else scale

    numbers = {"steps ahead": past.steps, "size": np.log(scale), "usual size": found.scale / scale}
    numbers |= {name: (values - anchor) / scale for name, values in (found.rules | found.amounts).items()}
    del numbers[OF_LOGARITHMS if outline.is_nonnegative else SMOOTHING]
    numbers |= found.numbers | dict(input_columns(past, found, series, panel, outline, peers))
    columns = [(name, np.clip(values, -WILDEST, WILDEST), 0) for name, values in numbers.items()]
    columns += [(name, values[targets], levels) for name, values, levels in calendar]
    for column, grid in zip(outline.inputs, panel.inputs, strict=True):
        columns.append((column.name, grid[whose, targets], column.level_count))
    for column, cells in zip(outline.attributes, panel.attributes.T, strict=True):
        columns.append((column.name, cells[whose], column.level_count))

    values = np.empty((len(columns), len(asks)), np.float32)
    for at, (_, cells, _) in enumerate(columns):
        values[at] = np.clip(cells, -1e15, 1e15)
    names, _, levels = zip(*columns, strict=True)
    # A series that has never moved may yet, though ever less likely.
    rules, noise = (
        np.column_stack(list(found.rules.values())),
        np.where(found.noise > 1.01e-4 * found.scale, found.noise, scale / (found.count + 2)),
    )
    matrix = Matrix(np.ascontiguousarray(values.T), levels)
    return Described(matrix, names, rules, tuple(found.rules), anchor, scale, noise, found.count, found.is_nonnegative)
