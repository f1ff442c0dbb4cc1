"""Deciding what each column of a training table holds, and reading it."""

import re
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import polars as pl

from fitwright.data.cells import Cells, is_categorical, sample
from fitwright.data.conventions import Conventions
from fitwright.data.levels import as_levels
from fitwright.data.measures import Found, as_numbers, as_times, plain_number_columns
from fitwright.data.numbers import PADDED_CODE, parse_number
from fitwright.data.raw import DEFAULTS, RawTable, ReadOptions
from fitwright.data.spelling import counted, listing, quote
from fitwright.data.table import DATE_ORDERS, Column, Kind, Schema, Table
from fitwright.errors import InputError
from fitwright.machine import usable_cores

ROWS_FOR_THREADS, MOST_THREADS = 100_000, 4


def infer_table(raw: RawTable, options: ReadOptions = DEFAULTS, skip: Collection[str] = ()) -> Table:
    """Every column but those in `skip`. The notes include those of `raw`."""
    chosen = options.kinds_in(raw)
    skipped = {raw.match(name) for name in skip}
    columns = {name: cells for name, cells in raw.columns.items() if name not in skipped}
    conventions = Conventions(raw, options)
    texts = {
        name: cells
        for name, cells in columns.items()
        if isinstance(cells, pl.Series) and isinstance(cells.dtype, pl.String) and name not in chosen
    }
    is_point = bool(texts) and conventions.file_decimal(".") == "."
    plain = dict(plain_number_columns(texts, is_point))

    def read(name: str) -> Found:
        column = Column(name, Kind.NUMBER, options.gaps, exact_spelling=bool(options.exact_spelling))
        if name in chosen:
            return _as_chosen(columns[name], replace(column, kind=chosen[name]), conventions)
        return _infer_column(plain.get(name, columns[name]), column, conventions)

    if raw.rows < ROWS_FOR_THREADS:
        found = list(map(read, columns))
    else:
        with ThreadPoolExecutor(min(usable_cores(), MOST_THREADS)) as pool:
            found = list(pool.map(read, columns))
    values = {each.column.name: each.values for each in found if each.values is not None}
    notes = (*raw.notes, *reading_notes(found), *_doubts(found, raw, chosen))
    return Table(Schema(tuple(each.column for each in found)), values, raw.rows, notes)


def _infer_column(cells: Cells, column: Column, conventions: Conventions) -> Found:
    if isinstance(cells, pl.Series) and (cells.dtype.is_nested() or cells.dtype == pl.Binary):
        return Found(Column(column.name, Kind.OTHER))
    if is_categorical(cells):
        return as_levels(cells, column)
    return as_numbers(cells, column, conventions) or as_times(cells, column, conventions) or as_levels(cells, column)


def _as_chosen(cells: Cells, column: Column, conventions: Conventions) -> Found:
    kind, name = column.kind, column.name
    if kind in (Kind.IDENTIFIER, Kind.TEXT):
        return Found(Column(name, kind))
    if kind in (Kind.BINARY, Kind.CATEGORY):
        found = as_levels(cells, column, is_forced=True)
        if kind is Kind.BINARY and found.column.level_count > 2:
            raise InputError(
                f"Column {quote(name)} has {found.column.level_count:,} different values, so it is not "
                f"binary. Pass --kind {name}=category."
            )
        return found
    read = (as_numbers if kind is Kind.NUMBER else as_times)(cells, column, conventions, is_forced=True)
    if read is None or (read.values is None and read.lost):
        raise InputError(
            f"--kind says that column {quote(name)} holds {kind}s, but none of its cells can be read as one, "
            f"such as {quote(read.example if read else '')}. Choose another kind."
        )
    return read


def reading_notes(found: list[Found]) -> Iterator[str]:
    """One sentence for each kind of change, however many columns it touched."""
    groups: dict[str, list[str]] = {}
    for each in found:
        column = each.column
        sentences = [
            "Read {} with a decimal comma." * (column.decimal == "," and not column.whole),
            "Read {} without the marks between thousands." * column.grouped,
            column.unit and f"Read {{}} as numbers without the unit {quote(column.unit)}.",
            column.date_order and f"Read the dates in {{}} {DATE_ORDERS[column.date_order]}.",
            "Merged spellings that differ only in case or spaces in {}." * each.has_merged,
        ]
        for sentence in filter(None, sentences):
            groups.setdefault(sentence, []).append(column.name)
    for sentence, names in groups.items():
        yield sentence.format(listing(names, most=3))
    if lossy := [each for each in found if each.lost]:
        lossy.sort(key=lambda each: -each.lost)
        yield (
            f"Made gaps of {counted(sum(each.lost for each in lossy), 'unreadable cell')} in "
            f"{listing([each.column.name for each in lossy], most=3)}, such as {quote(lossy[0].example)}."
        )


def _doubts(found: list[Found], raw: RawTable, chosen: Collection[str]) -> Iterator[str]:
    """Names columns that may be measurements, though too much else is in them to read them so."""
    names = []
    for column in (each.column for each in found if each.column.name not in chosen):
        if column.kind is Kind.IDENTIFIER or column.level_count > 20:
            cells = list(map(str, sample(raw.columns[column.name])))
            numbers = list(filter(parse_number, cells))
            if 2 * len(numbers) > len(cells) and not any(re.match(PADDED_CODE, cell) for cell in numbers):
                names.append(column.name)
    if names:
        yield (
            f"Kept {listing(names, most=3)} as text, though most cells are numbers. "
            "To make gaps of the others, pass --kind COLUMN=number."
        )
