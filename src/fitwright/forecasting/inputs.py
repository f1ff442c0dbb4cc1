"""Columns from what is known in advance, such as a price or a promotion."""

from collections.abc import Iterator

import numpy as np

from fitwright.data.table import Column
from fitwright.forecasting.outline import Outline
from fitwright.forecasting.panel import Panel
from fitwright.forecasting.past import Past, Totals, ratio
from fitwright.forecasting.rules import Reading, usual_window

MOST_DETAILED = 8  # inputs that get more than their own value
SHRINKING = 4  # periods' worth of the belief that an input has no effect
FEW_PEERS = 0.5  # of the usual number, below which they say nothing

Named = Iterator[tuple[str, np.ndarray]]


def detailed(outline: Outline) -> list[int]:
    return [at for at, column in enumerate(outline.inputs) if column.level_count <= 2][:MOST_DETAILED]


def peer_means(panel: Panel, outline: Outline) -> dict[tuple[int, int], np.ndarray]:
    """By input and by column of the key: the mean in each period of the series that share a value there."""
    means = {}
    for number, groups in enumerate(panel.peer_groups):
        order = np.argsort(groups, kind="stable")
        starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
        for at in detailed(outline):
            cells = panel.inputs[at][order]
            counts = np.add.reduceat(~np.isnan(cells), starts, dtype=np.int32)
            enough = counts * (counts >= FEW_PEERS * outline.peers[number][1])
            means[at, number] = ratio(np.add.reduceat(np.nan_to_num(cells), starts, dtype=np.float64), enough)
    return means


def input_columns(
    past: Past,
    found: Reading,
    series: np.ndarray,
    panel: Panel,
    outline: Outline,
    peers: dict[tuple[int, int], np.ndarray],
) -> Named:
    """`series` says which of the panel's the past holds."""
    rows, window = (past.of_series, past.targets), 4 * usual_window(outline)
    target = (
        np.log1p(ratio(np.maximum(past.values, 0), _first_size(past.values))) if outline.is_nonnegative else past.values
    )
    for at in detailed(outline):
        column, grid = outline.inputs[at], panel.inputs[at][series].astype(np.float64)
        usual = past.mean(window, totals := Totals(grid))[past.views]
        name, now = column.name, grid[rows]
        yield f"{name} against usual", _against(now, usual, column)
        yield f"{name} against lately", _against(now, past.mean(4, totals)[past.views], column)
        yield f"{name} just before", _against(grid[past.of_series, past.targets - 1], usual, column)
        # In use, nothing is known past the horizon, so training must not see it either.
        after = grid[past.of_series, np.minimum(past.targets + 1, grid.shape[1] - 1)]
        yield f"{name} just after", np.where(past.steps < outline.horizon, _against(after, usual, column), np.nan)
        yield f"effect of {name}", _effect(past, found, grid, target, now - usual, outline.is_nonnegative)
        for number, (shared, _) in enumerate(outline.peers):
            theirs = peers[at, number][panel.peer_groups[number][series]]
            usually = past.mean(window, Totals(theirs))[past.views]
            yield f"{name} against those of its {shared}", _against(now, theirs[rows], column)
            yield f"{name} in its {shared}, against usual", _against(theirs[rows], usually, column)


def _first_size(values: np.ndarray) -> np.ndarray:
    """A unit for each series that no later value can change."""
    first = values[np.arange(len(values)), (values > 0).argmax(axis=1), None]
    return np.where(first > 0, 0.1 * first, 1.0)


def _against(values: np.ndarray, usual: np.ndarray, column: Column) -> np.ndarray:
    is_amount = not column.levels and (column.low or 0) > 0
    return ratio(values, usual) if is_amount else values - usual


def _effect(
    past: Past, found: Reading, grid: np.ndarray, target: np.ndarray, change: np.ndarray, is_logarithm: bool
) -> np.ndarray:
    """By the slope of the series' own past on this input."""
    both = np.where(np.isnan(grid + target), np.nan, 1.0)
    x, y, xx, xy = (past.mean(None, Totals(both * each)) for each in (grid, target, grid * grid, grid * target))
    spread = xx - x * x
    slopes = ratio(xy - x * y, spread * (spread > 1e-9 * xx))[past.views] * found.count / (found.count + SHRINKING)
    return slopes * change if is_logarithm else ratio(slopes * change, found.scale)
