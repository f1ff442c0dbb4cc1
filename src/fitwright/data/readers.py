"""The rules for one cell, given what was decided about its column.

A reader takes any cell and gives a float (NaN for a gap) or the Trouble with it. It sees no other cell, so a
row gets the same values alone as in a batch.
"""

import datetime as dt
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum
from math import inf, nan
from typing import Any

import numpy as np

from fitwright.data.cells import (
    FEW_CELLS,
    Cells,
    Distinct,
    Nested,
    as_text,
    distinct,
    plain,
    take,
    typed_numbers,
    typed_times,
)
from fitwright.data.numbers import CURRENCY, Number, cast_numbers, is_same_unit, parse_number
from fitwright.data.spelling import DIGEST_PREFIX, GAP_MARKERS, NUMBER_GAP_MARKERS, TRUTHS, digest, fold
from fitwright.data.table import Column, Kind
from fitwright.data.times import DAY, Moment, cast_times, parse_time, typed_seconds

_EXCEL_DAY_OF_1970 = 25569
_LARGEST = sys.float_info.max
_WHOLE_WITH_ZEROS = re.compile(r"(-?\d+)\.0+")


class Trouble(Enum):
    UNREADABLE = "unreadable"
    AMBIGUOUS = "ambiguous"
    UNSEEN = "unseen"


@dataclass(frozen=True)
class Locale:
    """What is known of the source being read, as opposed to the one that the column was decided on."""

    decimal: str | None = None
    date_order: str | None = None
    has_semicolons: bool = False
    is_one_source: bool = True  # or else the rows were gathered from many, and show nothing about one another


Reading = float | Trouble
Reader = Callable[[Any, Column, Locale], Reading]


def merged(cell: Any, column: Column) -> Any:
    """The text that the user's merges put in place of a cell, or else the cell."""
    if type(cell) is float and cell not in column.merged_numbers:  # spelling a million numbers takes seconds
        return cell
    value = plain(cell)
    return cell if value is None else column.merges.get(column.alias_key(as_spelled(value)), cell)


def read_number(cell: Any, column: Column, locale: Locale) -> Reading:
    if column.aliases:
        cell = merged(cell, column)
    if type(cell) is not float and type(cell) is not str:
        cell = plain(cell)
    if isinstance(cell, str):
        if column.missing and fold(cell) in column.missing:
            return nan
        if (number := parse_number(cell)) is None:
            return _read_word(fold(cell), column)
        if number.unit and not _fits_unit(number.unit, column):
            return Trouble.UNREADABLE
        cell = _settle_number(number, column, locale) if number.is_ambiguous else number.value(".")
        if isinstance(cell, Trouble):
            return cell
    elif not isinstance(cell, float | int):
        return nan if cell is None else Trouble.UNREADABLE
    if not -_LARGEST <= cell <= _LARGEST or (column.missing and cell in gap_numbers(column)):
        return nan
    return float(cell)


def _fits_unit(unit: str, column: Column) -> bool:
    """A currency sign leaves a bare amount as it is, but "5%" or "5 km" may be on another scale."""
    return is_same_unit(unit, column.unit) if column.unit else re.fullmatch(CURRENCY, unit) is not None


def _read_word(word: str, column: Column) -> Reading:
    if word in NUMBER_GAP_MARKERS:
        return nan
    is_flag = column.whole and column.low == 0 and column.high == 1
    return float(TRUTHS[word]) if is_flag and word in TRUTHS else Trouble.UNREADABLE


def gap_numbers(column: Column) -> list[float]:
    """The user's markers that are numbers, such as -999, which are gaps however they are typed."""
    return [number.value(column.decimal) for number in map(parse_number, column.missing) if number]


def _settle_number(number: Number, column: Column, locale: Locale) -> Reading:
    """Chooses between 1.234 and 1234, by how training used the mark and how large its numbers were."""
    if locale.decimal:
        return number.value(locale.decimal)
    least, greatest = column.sizes
    fitting = [value for value in (number.point, number.comma) if least <= abs(value) <= greatest]
    if (not column.whole) if number.marks == column.decimal else column.grouped:
        value = number.value(column.decimal)
        return value if value in fitting or not fitting else Trouble.AMBIGUOUS
    if len(fitting) == 1:
        return fitting[0]
    if locale.has_semicolons:
        return number.comma if column.whole and number.marks == "." else Trouble.AMBIGUOUS
    is_foreign = column.decimal == "," or (column.whole and column.grouped)
    return Trouble.AMBIGUOUS if is_foreign else number.point


def read_time(cell: Any, column: Column, locale: Locale) -> Reading:
    cell = plain(merged(cell, column) if column.aliases else cell)
    if isinstance(cell, dt.date | dt.time):
        return typed_seconds(cell) if isinstance(cell, dt.date) == column.has_date else Trouble.UNREADABLE
    if cell is None:
        return nan
    text = cell if isinstance(cell, str) else as_spelled(cell)
    if column.missing and fold(text) in column.missing:
        return nan
    moment = parse_time(text)
    if moment is None:
        return nan if fold(text) in NUMBER_GAP_MARKERS else _read_serial(text, column)
    return _settle_time(moment, column, locale) if moment.has_date == column.has_date else Trouble.UNREADABLE


def _settle_time(moment: Moment, column: Column, locale: Locale) -> Reading:
    if not moment.mark:
        return moment.dmy
    readings = moment.readings()
    is_dotted = moment.mark == "."
    # The training order holds for dates written as in training. With dots, everyone puts the day first.
    order = locale.date_order or (column.date_order if is_dotted == column.dotted else "") or "dmy" * is_dotted
    if order in readings:
        return readings[order]
    values = set(moment.likely().values())
    return values.pop() if len(values) == 1 else Trouble.AMBIGUOUS


def _read_serial(text: str, column: Column) -> Reading:
    """A date as 20240131, or as Excel or Unix count, if that falls near the training dates."""
    number = parse_number(text)
    if number is None or number.unit or not column.has_date:
        return Trouble.UNREADABLE
    digits, value = text.strip(), number.value(".")
    if len(digits) == 8 and (moment := parse_time(f"{digits[:4]}-{digits[4:6]}-{digits[6:]}")):
        return moment.ymd
    low, high = column.usual
    is_serial = value > 10_000 and high < inf  # a smaller number is more likely a year or a count
    counts = ((value - _EXCEL_DAY_OF_1970) * DAY, *(value / unit for unit in (1, 1000) if value / unit > 1e8))
    return next((seconds for seconds in counts if is_serial and low <= seconds <= high), Trouble.UNREADABLE)


def as_spelled(cell: Any) -> str:
    """A plain cell as a text file would hold it, so that 410, 410.0 and "410" are one level."""
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, int) and cell.bit_length() > 1024:
        return hex(cell)  # Python refuses to write very long integers in decimal
    return str(cell)


def level_key(text: str, column: Column) -> str | None:
    """The spelling that cells of a category are compared in; None for a gap."""
    key = fold(text)
    if key in GAP_MARKERS or key in column.missing:
        return None
    return text if column.exact_spelling else key


def read_level(cell: Any, column: Column, locale: Locale) -> Reading:
    if column.aliases:
        cell = merged(cell, column)
    text = cell
    if type(cell) is not str:
        cell = plain(cell)
        if cell is None or isinstance(cell, Nested):
            return nan if cell is None else Trouble.UNREADABLE
        text = as_spelled(cell)
    key = level_key(text, column)
    if key is None:
        return nan
    code = _code(key, column)
    if code is None:
        others = _other_spellings(cell, key, column)
        if column.aliases:
            others = [level_key(merged(other, column), column) or other for other in others]
        codes = (_code(other, column) for other in others)
        code = next((code for code in codes if code is not None), None)
    if code is None and key.lower() in TRUTHS:
        code = column.truth_codes.get(TRUTHS[key.lower()])
    if code is None:
        return nan if fold(key) in ("na", "none", "-") else Trouble.UNSEEN
    return code


def _code(key: str, column: Column) -> float | None:
    code = None if key.startswith(DIGEST_PREFIX) else column.codes.get(key)
    return column.codes.get(digest(key)) if code is None else code


def _other_spellings(cell: Any, key: str, column: Column) -> list[str]:
    """What the level may have been before pandas or a spreadsheet took it for a number."""
    if whole := _WHOLE_WITH_ZEROS.fullmatch(key):
        key = whole[1]
    if not key.removeprefix("-").isdigit():
        return [key.capitalize(), key.upper()] if isinstance(cell, bool) else []
    widths = (column.code_width,) if isinstance(cell, str) else range(len(key), len(key) + 9)
    return [key, f"{key}.0", *map(key.zfill, widths)]


READERS: dict[Kind, Reader] = {
    Kind.NUMBER: read_number,
    Kind.TIME: read_time,
    Kind.BINARY: read_level,
    Kind.CATEGORY: read_level,
}


@dataclass(frozen=True)
class Split:
    """A column after the vectorised cast: what it read, and the cells that it left to the reader."""

    values: np.ndarray
    rows: np.ndarray
    rest: Distinct

    def finish(self, column: Column, locale: Locale) -> tuple[np.ndarray, list[Reading]]:
        """The value of each row, and the reading of each different cell that was left."""
        read = READERS[column.kind]
        readings = [read(cell, column, locale) for cell in self.rest.cells]
        if readings:
            floats = [nan if isinstance(reading, Trouble) else reading for reading in readings]
            self.values[self.rows] = self.rest.spread(floats)
        return self.values, readings


def split_column(cells: Cells, column: Column, locale: Locale) -> Split:
    """Reads at once the cells about which the reader could have no doubt."""
    is_number, is_date = column.kind is Kind.NUMBER, column.kind is Kind.TIME and column.has_date
    if column.aliases:  # any cell may stand for another
        is_number = is_date = False
    values = typed_numbers(cells) if is_number else typed_times(cells) if is_date else None
    if values is not None:
        rows = np.empty(0, np.intp)
        return Split(_with_gaps(values, column), rows, Distinct([], rows))
    text = as_text(cells) if (is_number or is_date) and len(cells) > FEW_CELLS else None
    if text is None or (is_date and column.missing):
        values = np.full(len(cells), nan, np.float64 if column.kind in (Kind.NUMBER, Kind.TIME) else np.float32)
        return Split(values, np.arange(len(cells)), distinct(cells))
    if is_date:
        values = cast_times(text)
    elif locale.decimal:
        values = cast_numbers(text, replace(column, decimal=locale.decimal, whole=False))
    else:
        values = cast_numbers(text, column)
        least, greatest = column.sizes
        sizes = np.abs(values)
        values[(sizes < least) | (sizes > greatest)] = nan
    values = _with_gaps(values, column)
    rows = np.flatnonzero(np.isnan(values) & text.is_not_null().to_numpy())
    return Split(values, rows, distinct(take(text, rows) if len(rows) else []))


def _with_gaps(values: np.ndarray, column: Column) -> np.ndarray:
    """Copies only if something has to change."""
    is_gap = np.isinf(values)
    if column.missing and column.kind is Kind.NUMBER:
        is_gap |= np.isin(values, gap_numbers(column))
    return np.where(is_gap, nan, values) if is_gap.any() else values
