"""Each column's gaps, distribution and outliers, from all its rows."""

import math
from dataclasses import dataclass, replace

import numpy as np

from fitwright.data.cells import Cells, as_text, sample
from fitwright.data.describing import Speller, measure
from fitwright.data.table import Column, Kind

DIGITS = {Kind.NUMBER: 7, Kind.TIME: 12}  # too few to give an account number away
BARS, TOP_LEVELS, CITED_ROWS = 24, 6, 5
FEWEST_VALUES = 10  # different ones, for a column to have a tail
RARITY = 100  # a column with exponential tails shows an outlier about once in this many times


@dataclass(frozen=True)
class Outliers:
    count: int
    usual: tuple[str, str]  # the range of the other values
    rows: tuple[int, ...]  # the farthest, counted from 1 below the header
    marker: str = ""  # their one value, if it is shared, as that of a code for "unknown" is


@dataclass(frozen=True)
class Summary:
    name: str
    kind: Kind
    about: str
    gaps: int
    distinct: int
    sameness: float = 0.0  # the chance that two rows agree
    statistics: tuple[tuple[str, float], ...] = ()
    words: tuple[tuple[str, str], ...] = ()  # the same in the column's units, or as dates
    histogram: tuple[int, ...] = ()  # of equal steps across the range, without outliers
    span: tuple[str, str] = ("", "")
    levels: tuple[tuple[str, int], ...] = ()  # the commonest
    outliers: Outliers | None = None
    has_infinity: bool = False


def summary(column: Column, values: np.ndarray | None, cells: Cells, speller: Speller) -> Summary:
    if values is None:
        return _of_text(column, cells)
    if column.levels:
        counts = np.bincount(np.fmin(values, column.level_count).astype(np.intp), minlength=column.level_count + 1)
        top = [code for code in np.argsort(-counts[:-1], kind="stable")[:TOP_LEVELS].tolist() if counts[code]]
        levels = tuple((speller.value(column, values, code), int(counts[code])) for code in top)
        sameness = float(((counts / len(values)) ** 2).sum())
        distinct = int(np.count_nonzero(counts[:-1]))
        return Summary(column.name, column.kind, column.describe(), int(counts[-1]), distinct, sameness, levels=levels)
    ordered = np.sort(values)
    ordered = ordered[: np.searchsorted(ordered, np.nan)]
    found = Summary(column.name, column.kind, column.describe(), len(values) - len(ordered), 0, 1.0)
    if found.gaps:
        is_infinite = any(cell.lstrip("+-") in ("inf", "infinity", "∞") for cell in speller.gaps(column.name, values))
        found = replace(found, has_infinity=is_infinite)
    return _of_numbers(found, column, values, ordered) if len(ordered) else found


def withheld(found: Summary) -> Summary:
    """Without any of its values."""
    return Summary(found.name, found.kind, found.about, found.gaps, found.distinct, found.sameness)


def _of_text(column: Column, cells: Cells) -> Summary:
    if column.kind is Kind.EMPTY:
        return Summary(column.name, column.kind, column.describe(), len(cells), 0, 1.0)
    if (text := as_text(cells)) is None:
        some = sample(cells)
        distinct = round(len(cells) * len(set(some)) / max(len(some), 1))
        return Summary(column.name, column.kind, column.describe(), getattr(cells, "null_count", int)(), distinct)
    filled = text.filter(text.str.len_bytes() > 0)
    length = float(filled.str.len_chars().mean() or 0)  # type: ignore[arg-type]
    found = Summary(column.name, column.kind, column.describe(), len(text) - len(filled), filled.n_unique())
    return replace(found, statistics=(("mean length", length),), words=(("mean length", f"{length:.0f}"),))


def _of_numbers(found: Summary, column: Column, values: np.ndarray, ordered: np.ndarray) -> Summary:
    is_new = ordered[1:] != ordered[:-1]
    if is_new.all():
        distinct, pairs = ordered, float(len(ordered))
    else:
        starts = np.append(0, np.flatnonzero(is_new) + 1)
        distinct, pairs = ordered[starts], float((np.diff(starts, append=len(ordered)).astype(float) ** 2).sum())
    places = np.linspace(0, len(ordered) - 1, 5)
    quartiles = ordered[np.floor(places).astype(int)] / 2 + ordered[np.ceil(places).astype(int)] / 2
    statistics = dict(zip(("least", "25%", "median", "75%", "greatest"), quartiles.tolist(), strict=True))
    if column.kind is Kind.NUMBER:
        size = float(max(abs(ordered[0]), abs(ordered[-1])))
        unit, scaled = (size, ordered / size) if size > 1e100 else (1.0, ordered)  # squares would overflow
        statistics["mean"] = unit * float(scaled.mean(dtype=np.float64))
        statistics["deviation"] = unit * float(scaled.std(dtype=np.float64, ddof=len(ordered) > 1))
    low, high = usual_range(distinct.astype(np.float64, copy=False))
    step = high / BARS - low / BARS
    bars = BARS if step else 1
    if column.whole and column.kind is Kind.NUMBER and step:  # or some bars would hold more whole numbers than others
        step = math.ceil(step + 1 / BARS)
        bars = int((high - low) // step) + 1
    ends = np.append(
        np.searchsorted(ordered, (low + step * np.arange(bars)).astype(ordered.dtype)),
        np.searchsorted(ordered, ordered.dtype.type(high), "right"),
    )
    span, outliers = (measure(column, low), measure(column, high)), None
    if count := len(ordered) - int(ends[-1] - ends[0]):
        rows = np.flatnonzero((values < low) | (values > high))
        rows = rows[np.argsort(-np.maximum(low - values[rows], values[rows] - high), kind="stable")]
        is_code = count >= 5 and not np.ptp(values[rows])
        outliers = Outliers(
            count, span, tuple((rows[:CITED_ROWS] + 1).tolist()), measure(column, values[rows[0]]) * is_code
        )
    return replace(
        found,
        distinct=len(distinct),
        sameness=(pairs + found.gaps**2) / len(values) ** 2,
        statistics=tuple((name, float(f"{value:.{DIGITS[column.kind]}g}")) for name, value in statistics.items()),
        words=tuple((name, measure(column, value)) for name, value in statistics.items()),
        histogram=tuple(np.diff(ends).tolist()),
        span=span,
        outliers=outliers,
    )


def usual_range(distinct: np.ndarray) -> tuple[float, float]:
    """An outlier lies beyond where the column's own tail would reach in this many rows.

    Different values count once each, so that a code such as -999 stands out however many rows have it.
    """
    if len(distinct) < FEWEST_VALUES:
        return float(distinct[0]), float(distinct[-1])
    first = len(distinct) - _within_reach(distinct[::-1], -1)
    return float(distinct[first]), float(distinct[_within_reach(distinct, 1) - 1])


def _within_reach(distinct: np.ndarray, sign: int) -> int:
    """How many of the values, which run outwards."""
    count = len(distinct)
    near, middle, shoulder, far = sign * distinct[(np.array([0.05, 0.5, 0.75, 0.95]) * (count - 1)).astype(int)]
    stretches = math.log(0.05 * count * RARITY) / math.log(5)
    reach = far + max(far - shoulder, (far - near) / 5) * max(stretches, 3)
    if far - middle > 2 * (middle - near):  # a skewed tail, such as that of incomes, grows by factors
        origin = 2 * near - middle
        reach = origin + (far - origin) * ((far - origin) / (shoulder - origin)) ** max(stretches, 3)
    return count if not reach < sign * distinct[-1] else int(np.count_nonzero(sign * distinct <= reach))
