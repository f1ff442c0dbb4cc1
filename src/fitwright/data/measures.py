"""Attempts to read a column as numbers or as times. Each gives None if the column is something else."""

import datetime as dt
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from fitwright.data.cells import Cells, distinct, sample, typed_numbers, typed_times
from fitwright.data.conventions import Conventions, decimal_votes
from fitwright.data.numbers import AMBIGUOUS, PADDED_CODE, Number, is_same_unit, parse_number
from fitwright.data.readers import Locale, Split, Trouble, split_column
from fitwright.data.spelling import NUMBER_GAP_MARKERS, fold
from fitwright.data.table import Column, Kind
from fitwright.data.times import DAY, parse_time

_JUNK_SHARE = 0.1
_CODE_SHARE = 0.01
_FEW_VALUES = 20
_GROUP_CELLS = 1_000_000
_COMMON_GAPS = ["", "NA", "N/A", "n/a", "?", "null", "NULL", "None", "#N/A"]
_IS_PADDED = re.compile(PADDED_CODE).match


@dataclass(frozen=True)
class Found:
    """A column as decided and read, with what a note should say of it."""

    column: Column
    values: np.ndarray | None = None
    lost: int = 0  # cells that could not be read, and became gaps
    example: str = ""  # one of them
    has_merged: bool = False  # some levels had several spellings


def plain_number_columns(columns: Mapping[str, pl.Series], is_point: bool) -> Iterator[tuple[str, np.ndarray]]:
    """The text columns that hold nothing but plain numbers, and so need no further look.

    Short columns are cast many at a time, since in a wide table the cost is in the number of calls.
    """
    special = PADDED_CODE if is_point else f"{PADDED_CODE}|{AMBIGUOUS}"
    rows = max(map(len, columns.values()), default=0)
    if not rows:
        return
    names = [name for name, cells in columns.items() if rows < 1000 or _is_castable(cells.head(100))]
    step = max(1, _GROUP_CELLS // rows)
    for start in range(0, len(names), step):
        group = names[start : start + step]
        text = pl.concat([columns[name] for name in group], rechunk=len(group) > 1)
        numbers = text.cast(pl.Float64, strict=False)
        is_odd = (numbers.is_null() & ~text.is_in(_COMMON_GAPS)) | text.str.contains(special)
        odd = is_odd.fill_null(False).to_numpy().reshape(len(group), rows)
        values = numbers.to_numpy().reshape(len(group), rows)
        yield from ((name, values[index]) for index, name in enumerate(group) if not odd[index].any())


def _is_castable(head: pl.Series) -> bool:
    return (head.cast(pl.Float64, strict=False).is_not_null() | head.is_in(_COMMON_GAPS)).sum() >= head.count()


def as_numbers(cells: Cells, column: Column, conventions: Conventions, is_forced: bool = False) -> Found | None:
    column = replace(column, kind=Kind.NUMBER)
    if (typed := typed_numbers(cells)) is not None:
        return measured(column, split_column(typed, column, Locale()).values if column.missing else typed)
    seen = _without_gaps(sample(cells), column)
    numbers = _parsed(seen, parse_number)
    readable = sum(type(cell) in (int, float) or cell in numbers for cell in seen)
    if readable < 0.4 * len(seen) and not is_forced:
        return None
    # The cast is given only the marks that the sample proves, so every cell in doubt is among the rest.
    votes = decimal_votes(numbers.values())
    decimal = conventions.options.decimal or (next(iter(votes)) if len(votes) == 1 else "")
    column = _spelled(column, numbers, decimal)
    split = split_column(cells, column, Locale())
    numbers |= _parsed(split.rest.cells, parse_number)
    has_fraction = any(number.value(".") % 1 for number in numbers.values() if not number.is_ambiguous)
    if not is_forced and not has_fraction and any(map(_IS_PADDED, numbers)):
        return None
    column = replace(_spelled(column, numbers, decimal), unit=column.unit or _unit(numbers))
    # Whether a cell is readable does not depend on the mark, so nobody is asked about a column of text.
    values, junk = _finish(split, column, Locale(decimal or "."))
    if not is_forced and not _is_tolerable(junk, values):
        return None
    if (settled := conventions.decimal(column.name, numbers)) != decimal:
        column = replace(_spelled(column, numbers, settled), unit=column.unit)
        values, junk = _finish(split_column(cells, column, Locale(settled or ".")), column, Locale(settled or "."))
    return measured(column, values, junk)


def _spelled(column: Column, numbers: dict[str, Number], decimal: str) -> Column:
    group = "." if decimal == "," else ","
    grouped = any(group in number.marks and number.proves != group for number in numbers.values())
    return replace(column, decimal=decimal, grouped=grouped and bool(decimal), whole=not decimal, unit=_unit(numbers))


def _unit(numbers: dict[str, Number]) -> str:
    """The commonest unit. A word after a few numbers, as in "5 plus", is not a unit of the others."""
    units = Counter(number.unit for number in numbers.values() if number.unit)
    unit = max(sorted(units), key=units.__getitem__, default="")
    alike = sum(count for other, count in units.items() if is_same_unit(other, unit))
    return unit if not unit.isalpha() or 2 * alike >= len(numbers) else ""


def as_times(cells: Cells, column: Column, conventions: Conventions, is_forced: bool = False) -> Found | None:
    column = replace(column, kind=Kind.TIME, has_date=True)
    if (typed := typed_times(cells)) is not None:
        return measured(column, typed)
    seen = _without_gaps(sample(cells), column)
    moments = _parsed(seen, parse_time)
    clocks = sum(isinstance(cell, dt.time) or (cell in moments and not moments[cell].has_date) for cell in seen)
    dates = sum(isinstance(cell, dt.date) or (cell in moments and moments[cell].has_date) for cell in seen)
    if max(dates, clocks) <= 0.6 * len(seen) and not is_forced:
        return None
    column = replace(column, has_date=dates >= clocks)
    split = split_column(cells, column, Locale())
    moments = _parsed(split.rest.cells, parse_time)
    values, junk = _finish(split, column, Locale(date_order="dmy"))
    if not is_forced and junk.total() > max(1, 2 * _JUNK_SHARE * np.count_nonzero(values == values)):
        return None
    marks = Counter(moment.mark for moment in moments.values() if moment.mark)
    order = conventions.date_order(column.name, moments)
    column = replace(column, date_order=order, dotted=2 * marks["."] > marks.total())
    if marks and order != "dmy":
        values, junk = _finish(split, column, Locale(date_order=order or None))
    return measured(column, values, junk)


def _without_gaps(cells: list[Any], column: Column) -> list[Any]:
    return [
        cell
        for cell in cells
        if not isinstance(cell, str) or not ((key := fold(cell)) in NUMBER_GAP_MARKERS or key in column.missing)
    ]


def _parsed(cells: list[Any], parse: Callable[[str], Any]) -> dict[str, Any]:
    return {cell: found for cell in set(cells) if isinstance(cell, str) and (found := parse(cell))}


def _finish(split: Split, column: Column, locale: Locale) -> tuple[np.ndarray, Counter[str]]:
    """The values, and how often each unreadable cell occurs."""
    values, readings = split.finish(column, locale)
    junk: Counter[str] = Counter()
    for cell, count, reading in zip(split.rest.cells, split.rest.counts(), readings, strict=True):
        if isinstance(reading, Trouble):
            junk[str(cell)] += count
    return values, junk


def _is_tolerable(junk: Counter[str], values: np.ndarray) -> bool:
    """Whether the unreadable cells are slips among numbers, and not levels or codes among others."""
    values = values[values == values]
    if not junk or not len(values):
        return bool(len(values))
    share = junk.total() / (junk.total() + len(values))
    is_whole = not (values % 1).any()
    variety = len(distinct(values).cells)
    if is_whole and variety <= _FEW_VALUES:  # 1, 2, 3 and "4+" lose nothing as a category
        return share <= _CODE_SHARE or (junk.total() == 1 and variety > 3)
    words = {fold(cell) for cell in junk if not any(map(str.isdigit, cell))}
    codes = sum(count for cell, count in junk.items() if re.fullmatch(r"\s*(?=.*\d)\w[\w/-]*\s*", cell))
    if is_whole and codes > max(1, _CODE_SHARE * len(values)):
        return False
    # One or two phrases, such as "not measured", can be frequent and still only mark gaps.
    is_marker = len(words) == len(junk) <= 2 and variety > _FEW_VALUES
    return share <= (0.6 if is_marker else _JUNK_SHARE) or (junk.total() == 1 and variety > 2)


def measured(column: Column, values: np.ndarray, junk: Counter[str] | None = None) -> Found:
    """Completes the decisions from the values: their range, and whether they have fractions or a clock."""
    lost, example = (junk.total(), min(junk, key=lambda cell: (-junk[cell], cell))) if junk else (0, "")
    low, high = (float(reduce(values, initial=np.nan)) for reduce in (np.fmin.reduce, np.fmax.reduce))
    if math.isinf(low) or math.isinf(high):
        return measured(column, np.where(np.isinf(values), np.nan, values), junk)
    if low != low:
        return Found(Column(column.name, Kind.EMPTY), None, lost, example)
    if column.kind is Kind.TIME:
        has_clock = not column.has_date or _has_remainder(values, DAY)
        low, high = math.floor(low / DAY) * DAY, math.ceil(high / DAY) * DAY
        return Found(replace(column, low=low, high=high, has_clock=has_clock), values, lost, example)
    whole = not _has_remainder(values, 1.0)
    decimal = "" if whole and not column.grouped else column.decimal or "."
    low, high = _outwards(low, high - low, math.floor), _outwards(high, high - low, math.ceil)
    return Found(replace(column, low=low, high=high, whole=whole, decimal=decimal), values, lost, example)


def _has_remainder(values: np.ndarray, unit: float) -> bool:
    parts = (part if unit == 1 else part / unit for part in (values[:100], values[100:]))
    return any((np.floor(part) < part).any() for part in parts)


def _outwards(bound: float, span: float, rounding: Callable[[float], int]) -> float:
    """The bound to about two digits, of itself or of the span, whichever is finer."""
    size = min(abs(bound), span or math.inf)
    if not 1e-300 < size <= abs(bound) < 1e300:
        return bound
    step = 10.0 ** (math.floor(math.log10(size)) - 1)
    return float(f"{rounding(round(bound / step, 6)) * step:.15g}")
