"""Reading new rows by the decisions stored at training.

For a file, count its batches in a Tally, and let that refuse it before the output is kept:

    tally = Tally()
    for raw in read_batches(path, options, schema.names):
        new = read_new_rows(schema, raw, options, optional)
        tally = tally.add(new)
    tally.refuse_mostly_unreadable(optional)
"""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from math import nan
from typing import Any

import numpy as np
import polars as pl

from fitwright.data.cells import Cells, distinct, listed, plain
from fitwright.data.measures import plain_number_columns
from fitwright.data.numbers import parse_number
from fitwright.data.raw import DEFAULTS, RawTable, ReadOptions
from fitwright.data.readers import READERS, Locale, Trouble, as_spelled, split_column
from fitwright.data.spelling import FORMULA_ERRORS, fold, listing, quote
from fitwright.data.table import DATE_ORDERS, Column, Kind, Schema, Table
from fitwright.data.times import parse_time
from fitwright.errors import InputError

_FEW_ROWS = 12
_FEWEST_TO_REFUSE = 20
_MOST_REMARKS = 5
_MEASURES = (Kind.NUMBER, Kind.TIME)
_OPTIONS = {Kind.NUMBER: "--decimal", Kind.TIME: "--date-order"}


@dataclass(frozen=True)
class Unreadable:
    """The cells of one column that became gaps, with the first as an example."""

    kind: Kind
    count: int
    example: str
    place: str
    is_ambiguous: bool


@dataclass(frozen=True)
class NewRows:
    table: Table
    notes: dict[int, str]  # by row; a clean row has none
    unreadable: Mapping[str, Unreadable]  # by column
    source: str
    unseen: Mapping[str, Counter[str]]  # by column, the rows of each category that training lacked


@dataclass(frozen=True)
class Tally:
    """The unreadable cells of a whole source, batch after batch."""

    rows: int = 0
    unreadable: Mapping[str, Unreadable] = field(default_factory=dict)
    source: str = ""

    def add(self, batch: NewRows) -> Tally:
        merged = dict(self.unreadable)
        for name, later in batch.unreadable.items():
            first = merged.get(name)
            merged[name] = later if first is None else replace(first, count=first.count + later.count)
        return Tally(self.rows + batch.table.rows, merged, batch.source)

    def refuse_mostly_unreadable(self, optional: Collection[str] = ()) -> None:
        for name, lost in self.unreadable.items():
            if self.rows < _FEWEST_TO_REFUSE or 2 * lost.count <= self.rows or name in optional:
                continue
            held = {Kind.NUMBER: "numbers", Kind.TIME: "dates or times"}.get(lost.kind, "categories")
            found, fix = "text", f"Put {held} there, or leave the cells empty where the value is unknown."
            if lost.is_ambiguous:
                found, fix = "values that can be read two ways", f"Say which with {_OPTIONS[lost.kind]}."
            raise InputError(
                f"Column {quote(name)} held {held} in training, but {lost.count:,} of {self.rows:,} rows in "
                f"{self.source} hold {found}, such as {quote(lost.example)} on {lost.place}. {fix}"
            )


@dataclass(frozen=True)
class _Findings:
    raw: RawTable
    remarks: dict[int, list[str]] = field(default_factory=dict)
    unreadable: dict[str, Unreadable] = field(default_factory=dict)
    unseen: dict[str, Counter[str]] = field(default_factory=dict)

    def add(self, column: Column, cell: Any, trouble: Trouble, rows: list[int]) -> None:
        text = as_spelled(plain(cell))
        if trouble is Trouble.UNSEEN:
            self.remark(f"{column.name}: {quote(text)} was not seen in training", rows)
            self.unseen.setdefault(column.name, Counter())[text] += len(rows)
            return
        is_ambiguous = trouble is Trouble.AMBIGUOUS
        problem = f"is ambiguous without {_OPTIONS[column.kind]}" if is_ambiguous else "is unreadable"
        self.remark(f"{column.name}: {quote(text)} {problem}", rows)
        first = self.unreadable.get(column.name)
        first = first or Unreadable(column.kind, 0, text, self.raw.place(rows[0]), is_ambiguous)
        self.unreadable[column.name] = replace(first, count=first.count + len(rows))

    def add_broken(self, column: Column, cell: str, rows: list[int]) -> None:
        """Not counted towards a refusal: training may have had as many, and learned from them as gaps."""
        self.remark(f"{column.name}: {quote(cell)} is a spreadsheet error", rows)

    def add_far(self, column: Column, rows: list[int]) -> None:
        self.remark(f"{column.name}: far outside the range seen in training", rows)

    def remark(self, text: str, rows: list[int]) -> None:
        for row in rows:
            self.remarks.setdefault(row, []).append(text)

    def notes(self) -> dict[int, str]:
        return {
            row: "; ".join(texts[:_MOST_REMARKS])
            + f"; and {len(texts) - _MOST_REMARKS} more" * (len(texts) > _MOST_REMARKS)
            for row, texts in sorted(self.remarks.items())
        }


def read_new_rows(
    schema: Schema,
    raw: RawTable,
    options: ReadOptions = DEFAULTS,
    optional: Collection[str] = (),
    is_one_source: bool = True,
) -> NewRows:
    """Columns of kinds that have no values, such as identifiers, need not be present."""
    locale = Locale(options.decimal, options.date_order, raw.separator == ";", is_one_source)
    findings = _Findings(raw)
    needed = _needed_cells(schema, raw, optional)
    if options.missing:
        needed = [(replace(column, missing=column.missing + options.gaps), cells) for column, cells in needed]
    if raw.rows <= _FEW_ROWS:
        values = _read_few(needed, locale, findings)
    else:
        cast = _plain_numbers(needed, locale)
        values = {
            column.name: _read_many(cast.get(column.name, cells), column, locale, findings) for column, cells in needed
        }
    table = Table(schema, values, raw.rows, raw.notes)
    return NewRows(table, findings.notes(), findings.unreadable, raw.name, findings.unseen)


def _needed_cells(schema: Schema, raw: RawTable, optional: Collection[str]) -> list[tuple[Column, Cells]]:
    needed, absent = [], []
    taken: frozenset[str] = frozenset()
    for column in schema.columns:
        if column.kind not in READERS:
            continue
        cells = raw.columns.get(column.name)
        if cells is None:
            taken = taken or frozenset(schema.names)
            name = raw.match(column.name, taken)
            if name is None and column.name not in optional and (raw.rows or raw.columns):
                absent.append(column.name)
            cells = [None] * raw.rows if name is None else raw.columns[name]
        needed.append((column, cells))
    if absent:
        noun, them = ("column", "it") if len(absent) == 1 else ("columns", "them")
        raise InputError(
            f"{raw.title} lacks the {noun} {listing(absent, most=50)}, which the model needs. "
            f"Add {them}, with empty cells where the value is unknown. {raw.suggestion(absent[0], taken)}"
        )
    return needed


def _read_few(needed: list[tuple[Column, Cells]], locale: Locale, findings: _Findings) -> dict[str, np.ndarray]:
    """Cell by cell, into one array: a NumPy call for each column would cost more than the reading."""
    floats = []
    for column, cells in needed:
        read = READERS[column.kind]
        low, high = column.usual
        for row, cell in enumerate(cells if type(cells) is list else listed(cells)):
            value = read(cell, column, locale)
            if isinstance(value, Trouble):
                findings.add(column, cell, value, [row])
                value = nan
            elif value < low or value > high:
                findings.add_far(column, [row])
            elif value != value and _is_broken(cell, column):
                findings.add_broken(column, cell, [row])
            floats.append(value)
        if findings.raw.rows > 1 and column.kind in _MEASURES:
            _refuse_other_locale(cells, listed(cells), column, locale, findings.raw)
    matrix = np.array(floats).reshape(len(needed), findings.raw.rows)
    return {
        column.name: values.astype(np.float32) if column.levels else values
        for (column, _), values in zip(needed, matrix, strict=True)
    }


def _is_broken(cell: Any, column: Column) -> bool:
    return isinstance(cell, str) and "#" in cell and fold(cell) in FORMULA_ERRORS and fold(cell) not in column.missing


def _plain_numbers(needed: list[tuple[Column, Cells]], locale: Locale) -> dict[str, np.ndarray]:
    """The text columns that one cast reads just as the reader would, which in most files is nearly all."""
    columns = {
        column.name: (column, cells)
        for column, cells in needed
        if column.kind is Kind.NUMBER and isinstance(cells, pl.Series) and isinstance(cells.dtype, pl.String)
    }
    pointed = {name for name, (column, _) in columns.items() if column.decimal == "." and not column.whole}
    cast = {}
    for is_point in (True, False):
        texts = {name: cells for name, (_, cells) in columns.items() if (name in pointed) == is_point}
        for name, values in plain_number_columns(texts, is_point and locale.decimal != ","):
            # In a column of large numbers, 1.234 may be a thousand and more after all.
            if not (np.abs(values) < columns[name][0].sizes[0]).any():
                cast[name] = values
    return cast


def _read_many(cells: Cells, column: Column, locale: Locale, findings: _Findings) -> np.ndarray:
    split = split_column(cells, column, locale)
    values, readings = split.finish(column, locale)
    troubles = {index: reading for index, reading in enumerate(readings) if isinstance(reading, Trouble)}
    if troubles:
        rows_of: dict[int, list[int]] = {}
        is_troubled = np.isin(split.rest.codes, list(troubles))
        for row, index in zip(split.rows[is_troubled].tolist(), split.rest.codes[is_troubled].tolist(), strict=True):
            rows_of.setdefault(index, []).append(row)
        for index, rows in rows_of.items():
            findings.add(column, split.rest.cells[index], troubles[index], rows)
    for index, cell in enumerate(split.rest.cells):
        if readings[index] != readings[index] and _is_broken(cell, column):
            findings.add_broken(column, cell, split.rows[split.rest.codes == index].tolist())
    if column.kind in _MEASURES:
        _refuse_other_locale(cells, split.rest.cells, column, locale, findings.raw)
        low, high = map(np.float64, column.usual)
        findings.add_far(column, np.flatnonzero((values < low) | (values > high)).tolist())
    return values


def _convention(cell: Any, column: Column) -> str | None:
    """The decimal mark or date order that a cell proves; "" if it depends on one, else None."""
    if not isinstance(cell, str):
        return None
    if column.kind is Kind.NUMBER:
        number = parse_number(cell)
        return None if number is None else "" if number.is_ambiguous else number.proves or None
    moment = parse_time(cell)
    if moment is None or not moment.mark or (moment.mark == "." and not column.dotted):
        return None
    readings = moment.readings() if column.date_order == "ymd" else moment.likely()
    if len(readings) == 1:
        return next(iter(readings))
    return "" if len(set(readings.values())) > 1 else None


def _refuse_other_locale(cells: Cells, unusual: list[Any], column: Column, locale: Locale, raw: RawTable) -> None:
    """A cell is never read by what its neighbours show, but they can show that it would be misread."""
    is_number = column.kind is Kind.NUMBER
    if (locale.decimal if is_number else locale.date_order) or not locale.is_one_source:
        return
    trained = column.decimal or "." if is_number else column.date_order
    if all(_convention(cell, column) in (None, "", trained) for cell in unusual):
        return
    found = distinct(cells)
    conventions = [_convention(cell, column) for cell in found.cells]
    shown, count = Counter(filter(None, conventions)).most_common(1)[0]
    if count <= conventions.count(trained):
        return
    read, theirs = READERS[column.kind], Locale(shown, None) if is_number else Locale(None, shown)
    for index, cell in enumerate(found.cells):
        if conventions[index] == "" and read(cell, column, locale) != read(cell, column, theirs):
            how = {".": "with a decimal point", ",": "with a decimal comma", **DATE_ORDERS}[shown]
            raise InputError(
                f"Column {quote(column.name)} of {raw.name} is written {how}, unlike in training, so "
                f"{quote(cell)} on {raw.place(found.first_row(index))} can be read two ways. "
                f"Pass {_OPTIONS[column.kind]} {quote(shown) if is_number else shown} to read it as written."
            )
