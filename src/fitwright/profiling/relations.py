"""How the columns go with each other and with the target, from a sample of the rows."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from fitwright.data.describing import Speller, measure
from fitwright.data.table import Column, Table
from fitwright.diagnosis.association import Binned, association
from fitwright.diagnosis.bins import Bins
from fitwright.explanation.sample import some_rows
from fitwright.profiling.columns import usual_range

MOST_ROWS, MOST_CELLS = 10_000, 2_000_000
MOST_PAIRED, MOST_DRAWN, MOST_LISTED = 100, 14, 15
SCATTERED_COLUMNS, SCATTERED_ROWS, COLOURS = 4, 500, 4
FEW_VALUES = 20
FALSE_ALARMS, LEAST_STRENGTH = 0.05, 0.1


@dataclass(frozen=True)
class Pair:
    columns: tuple[str, str]
    strength: float


@dataclass(frozen=True)
class Scatter:
    columns: tuple[str, ...]
    ranges: tuple[str, ...]
    values: np.ndarray  # (rows, columns), as they are to be drawn
    colours: np.ndarray
    legend: tuple[str, ...]


@dataclass(frozen=True)
class Relations:
    rows: int
    paired: int  # how many columns were set against each other
    pairs: tuple[Pair, ...]  # those beyond chance, the strongest first
    with_target: tuple[Pair, ...]
    drawn: tuple[str, ...]
    matrix: np.ndarray
    scatter: Scatter | None


def relations(table: Table, columns: list[Column], target: tuple[Column, np.ndarray] | None) -> Relations:
    rows = some_rows(table.rows, np.clip(MOST_CELLS / max(len(columns), 1), 1000, MOST_ROWS))
    values = {column.name: table.values[column.name][rows] for column in columns}
    binned = {column.name: Binned.of(column, values[column.name]) for column in columns}
    with_target = []
    if target:
        its = Binned.of(target[0], target[1][rows])
        with_target = _clear({(name, target[0].name): association(each, its) for name, each in binned.items()})
    names = list(dict.fromkeys([*(pair.columns[0] for pair in with_target), *binned]))
    paired = sorted(names[:MOST_PAIRED], key=list(binned).index)
    found = {(first, second): association(binned[first], binned[second]) for first, second in combinations(paired, 2)}
    pairs = _clear(found)
    linked = list(dict.fromkeys([*(name for pair in pairs for name in pair.columns), *paired]))
    strengths = {frozenset(pair.columns): pair.strength for pair in pairs}
    drawn, matrix = linked[:MOST_DRAWN], np.eye(min(len(linked), MOST_DRAWN))
    for (first, a), (second, b) in combinations(enumerate(drawn), 2):
        matrix[first, second] = matrix[second, first] = strengths.get(frozenset((a, b)), 0)
    numbers = {column.name for column in columns if not column.levels}
    telling = sorted(
        (name for name in (names if target else linked) if name in numbers), key=lambda name: binned[name].size < 6
    )
    scatter = _scatter(table, telling[:SCATTERED_COLUMNS], target)
    return Relations(len(rows), len(paired), tuple(pairs[:1000]), tuple(with_target), tuple(drawn), matrix, scatter)


def _clear(found: dict) -> list[Pair]:
    pairs = [
        Pair(names, each.strength)
        for names, each in found.items()
        if each.strength >= LEAST_STRENGTH and each.p_value * len(found) < FALSE_ALARMS
    ]
    return sorted(pairs, key=lambda pair: -pair.strength)


def _scatter(table: Table, names: list[str], target: tuple[Column, np.ndarray] | None) -> Scatter | None:
    if len(names) < 2:
        return None
    rows, colours, legend = some_rows(table.rows, SCATTERED_ROWS), None, ()
    if target:
        column, values = target
        pool = some_rows(table.rows, 200_000)
        bins = Bins.of(column, values[pool], 3, COLOURS)
        present, codes = np.unique(bins.codes(values[pool]), return_inverse=True)
        # A rare class is drawn more often than its share, or it would not be seen.
        each = [pool[codes == code] for code in range(len(present))]
        shown = [its[some_rows(len(its), max(SCATTERED_ROWS * len(its) / len(pool), 40))] for its in each]
        rows, colours = np.concatenate(shown), np.repeat(np.arange(len(shown)), list(map(len, shown)))
        legend = tuple(bins.label(code, code, values, Speller()) for code in present)  # type: ignore[assignment]
    drawn = [_drawable(column, table.values[column.name][rows]) for column in table.schema.select(names).columns]
    cells, colours = (
        np.stack([each for each, _ in drawn], axis=1),
        np.zeros(len(rows), int) if colours is None else colours,
    )
    return Scatter(tuple(names), tuple(words for _, words in drawn), cells, colours, legend)


def _drawable(column: Column, values: np.ndarray) -> tuple[np.ndarray, str]:
    """Without outliers, which would press the other dots into a line, and shaken apart if they have few values."""
    distinct = np.unique(values[~np.isnan(values)]).astype(np.float64)
    if not len(distinct):
        return values, ""
    low, high = usual_range(distinct)
    values = np.where((values >= low) & (values <= high), values, np.nan).astype(np.float64)
    if 1 < len(distinct) <= FEW_VALUES:
        seed = np.frombuffer(column.name.encode(errors="replace"), np.uint8)
        values += np.diff(distinct).min() * np.random.default_rng(seed).uniform(-0.3, 0.3, len(values))
    return values, f"{measure(column, low, 3)} to {measure(column, high, 3)}"
