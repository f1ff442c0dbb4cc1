"""How much each column should count towards segments."""

from itertools import combinations

import numpy as np
from scipy.special import chdtrc

from fitwright.data.table import Column, Table
from fitwright.diagnosis.association import Binned, chi_square
from fitwright.diagnosis.bins import Bins
from fitwright.unlabelled.valleys import Terrain

MOST_COMPARED, MOST_ROWS = 80, 3000
LEAST_TIE, FEW_VALUES = 0.1, 12
LONER = 0.3  # the weight of a number that has one hump and goes with no other column


def column_weights(table: Table) -> dict[str, float]:
    """A category that goes with nothing else would split every segment by its levels, and so counts for nothing."""
    columns = table.schema.columns
    if len(columns) > MOST_COMPARED or len(columns) == 1:
        return dict.fromkeys(table.schema.names, 1.0)
    values = [table.values[each.name][:MOST_ROWS] for each in columns]
    binned, is_tied = (
        [_coarse(each, cells) for each, cells in zip(columns, values, strict=True)],
        np.zeros(len(columns), bool),
    )
    for first, second in combinations(range(len(columns)), 2):
        if not (is_tied[first] and is_tied[second]) and _are_tied(binned[first], binned[second], len(columns)):
            is_tied[[first, second]] = True
    weights = {}
    for column, cells, tied in zip(columns, values, is_tied, strict=True):
        cells = cells[~np.isnan(cells)]
        is_discrete = bool(column.levels) or len(np.unique(cells)) <= min(FEW_VALUES, len(cells) / 4)
        weights[column.name] = 1.0 if tied else 0.0 if is_discrete else 1.0 if _has_humps(cells) else LONER
    return weights


def _coarse(column: Column, values: np.ndarray) -> Binned:
    bins = Bins.of(column, values, int(np.clip(np.sqrt(len(values) / 8), 2, 8)), int(np.clip(len(values) / 30, 3, 20)))
    return Binned(bins.codes(values), bins.gap + 1, bins.is_ordered)


def _are_tied(first: Binned, second: Binned, columns: int) -> bool:
    counts = np.bincount(first.codes * second.size + second.codes, minlength=first.size * second.size)
    table = counts.reshape(first.size, second.size)[:-1, :-1].astype(np.float64)
    if not table.any():
        return False
    square, shape = chi_square(table)
    freedom = (shape[0] - 1) * (shape[1] - 1)
    return bool(freedom and chdtrc(freedom, square) < 0.003 / columns and square - freedom > LEAST_TIE**2 * table.sum())


def _has_humps(values: np.ndarray) -> bool:
    if len(values) < 20:
        return True
    points = dithered(values[:1500, None].astype(np.float64), np.random.default_rng(0))
    points /= np.abs(points).max() or 1  # huge numbers would overflow when squared
    pieces = np.argsort(np.argsort(points[:, 0])) * 8 // len(points)
    return bool(Terrain.of(points).joined(pieces).max())


def dithered(points: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each value moves by up to half the step to the next, or the gaps between whole numbers would pass for valleys."""
    steps = np.diff(np.sort(points, axis=0), axis=0)
    usual = [np.median(each[each > 0]) if 0 < np.mean(each > 0) < 0.5 else 0.0 for each in steps.T]
    return (points + random.uniform(-0.5, 0.5, points.shape) * usual).astype(points.dtype)
