"""Baskets of items, from a long table, from a file of one basket a line, or from an ordinary table."""

import csv
import os
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fitwright.data.cells import plain
from fitwright.data.columns import inferred
from fitwright.data.describing import Speller
from fitwright.data.encoding import detect_encoding, text_pieces
from fitwright.data.inference import infer_table
from fitwright.data.keys import Keys, compacted
from fitwright.data.raw import IN_MEMORY, RawTable, ReadOptions
from fitwright.data.readers import as_spelled
from fitwright.data.sources import read_raw
from fitwright.data.spelling import counted, listing, quote, tidy
from fitwright.data.table import Kind
from fitwright.diagnosis.bins import Bins
from fitwright.errors import InputError
from fitwright.problem.screening import useless_columns

LONG, LINES, TABLE = "long", "lines", "table"
STRETCHES, MOST_LEVELS = 3, 1000
SAMPLE_LINES = 300
_SEPARATORS = ",;\t| "


@dataclass(frozen=True)
class Baskets:
    """An entry for each item in a basket, in any order and perhaps twice."""

    baskets: np.ndarray
    items: np.ndarray
    count: int
    names: list[str]
    notes: tuple[str, ...] = ()
    times: np.ndarray | None = None

    def sample(self, count: int) -> Baskets:
        if count >= self.count:
            return self
        numbers = np.random.default_rng(0).permutation(self.count).astype(np.int32)[self.baskets]
        kept = numbers < count
        return Baskets(
            numbers[kept], self.items[kept], count, self.names, (), None if self.times is None else self.times[kept]
        )


def read_baskets(
    data: Any,
    basket: tuple[str, ...],
    item: str | None,
    time: str | None,
    layout: str | None,
    drop: tuple[str, ...],
    options: ReadOptions,
) -> Baskets:
    if basket or item or time or layout == LONG:
        if not (basket and item) or layout not in (None, LONG):
            raise InputError("A long table has a row for each item in a basket. Name both, with --basket and --item.")
        _refuse(drop)
        return _long(read_raw(data, options, [*basket, item]), basket, item, time, options)
    if layout != TABLE and (lines := _lines(data, options, layout == LINES)) is not None:
        _refuse(drop)
        sizes = np.fromiter(map(len, lines), np.intp, len(lines))
        raw = RawTable(IN_MEMORY, {"item": [cell for line in lines for cell in line]}, int(sizes.sum()))
        note = ["Read one basket a line. If the first line names columns, pass --layout table."] * (layout is None)
        return _of_entries(
            raw, "item", np.repeat(np.arange(len(lines)), sizes), options, note * isinstance(data, str | os.PathLike)
        )
    if layout == LINES:
        raise InputError("--layout lines takes a text file, or a list of lists.")
    return _of_table(read_raw(data, options, drop), drop, options)


def _refuse(drop: tuple[str, ...]) -> None:
    if drop:
        raise InputError("--drop is for a table whose columns are the items. Here, remove those items from the data.")


def _long(raw: RawTable, basket: tuple[str, ...], item: str, time: str | None, options: ReadOptions) -> Baskets:
    if raw.find(item) in map(raw.find, basket):
        raise InputError("--basket and --item must be different columns.")
    baskets, times, notes = Keys(options.exact_spelling, options.gaps).of(raw, basket), None, list(raw.notes)
    if time is not None:
        table = inferred(raw, options, [name := raw.find(time)])
        if table.schema.columns[0].kind not in (Kind.TIME, Kind.NUMBER):
            raise InputError(
                f"--time needs dates or numbers, but {quote(name)} is read as {table.schema.columns[0].describe()}."
            )
        baskets = np.where(np.isnan(times := table.values[name].astype(np.float64)), -1, baskets)
    if lost := int(np.count_nonzero(baskets < 0)):
        notes.append(f"Left out {counted(lost, 'row')} with no {'basket or no time' if time else 'basket'}.")
    return _of_entries(raw, raw.find(item), baskets, options, notes, times)


def _of_entries(
    raw: RawTable,
    item: str,
    baskets: np.ndarray,
    options: ReadOptions,
    notes: list[str],
    times: np.ndarray | None = None,
) -> Baskets:
    """A basket whose items are all blank still counts."""
    items, cells = Keys(options.exact_spelling, options.gaps).of(raw, [item]), raw.columns[item]
    if not (kept := (items >= 0) & (baskets >= 0)).any():
        raise InputError(f"{raw.title} has no item in any basket.")
    firsts = compacted(items + 1)[1][int(items.min() < 0) :]
    spelled = cells.gather(firsts).to_list() if isinstance(cells, pl.Series) else [cells[at] for at in firsts.tolist()]
    names = [tidy(as_spelled(plain(cell))).encode(errors="replace").decode() for cell in spelled]
    numbers, firsts = compacted(baskets + 1)
    lost = int(baskets.min() < 0)
    return Baskets(
        (numbers[kept] - lost).astype(np.int32),
        items[kept],
        len(firsts) - lost,
        names,
        tuple(notes),
        None if times is None else times[kept],
    )


def _lines(data: Any, options: ReadOptions, is_stated: bool) -> list[list[Any]] | None:
    """None if the data is a table: its lines are equally long, or no item of its first line comes again."""
    if (
        isinstance(data, list | tuple)
        and data
        and all(isinstance(each, list | tuple | set | frozenset) for each in data)
    ):
        return [sorted(each, key=str) if isinstance(each, set | frozenset) else list(each) for each in data]
    if not isinstance(data, str | os.PathLike) or not (path := Path(data).expanduser()).is_file():
        return None
    if Path(path.name.lower().removesuffix(".gz")).suffix in (
        ".parquet",
        ".xlsx",
        ".xlsm",
        ".xls",
        ".ods",
        ".json",
        ".jsonl",
        ".ndjson",
    ):
        return None

    def texts() -> Any:
        pieces = text_pieces(path, options.encoding or detect_encoding(path))
        return (line.removeprefix("\ufeff") for piece in pieces for line in piece.split("\n") if line.strip())

    head = list(islice(texts(), SAMPLE_LINES))
    shares = {mark: sum(mark in line for line in head) / max(len(head), 1) for mark in _SEPARATORS}
    shares[" "] *= sum(shares.values()) == shares[" "]  # beside any other separator, a space is part of a name
    mark = options.mark or next(
        (each for each in _SEPARATORS if shares[each] > 0.3), max(_SEPARATORS[:-1], key=shares.__getitem__)
    )

    def cells(line: str) -> list[str]:
        """Each line stands alone, so that a stray quote cannot swallow the next."""
        if '"' not in line or line.count('"') % 2:
            return line.split(mark)
        return next(csv.reader([line], delimiter=mark, skipinitialspace=True))

    def parsed(lines: Any) -> list[list[str]]:
        try:
            return [[cell for cell in map(str.strip, cells(line)) if cell] for line in lines]
        except csv.Error as error:
            raise InputError(f"Cannot read {path.name} as one basket a line: {error}.") from None

    some = parsed(head)
    seen = {cell for line in some[1:] for cell in line}
    is_ragged = len(set(map(len, some))) > 1
    is_header = bool(some) and sum(cell in seen for cell in some[0]) < 0.3 * len(some[0])
    if not is_stated and (not is_ragged or is_header):
        return None
    return parsed(texts())[options.header_row or 0 :]


def _of_table(raw: RawTable, drop: tuple[str, ...], options: ReadOptions) -> Baskets:
    """Each row is a basket. A yes-or-no column is an item where it says yes, and a number is cut into thirds."""
    table = infer_table(raw, options, set(map(raw.find, drop)))
    left_out, speller = useless_columns(table, ()), Speller(raw, shows_rows=True)
    entries, names = [], list[str]()
    for column in (each for each in table.schema.columns if each.name not in left_out):
        values = table.values[column.name]
        yes = (
            column.truth_codes.get(True)
            if column.levels
            else 1.0
            if column.whole and (column.low, column.high) == (0, 1)
            else None
        )
        if yes is not None:
            codes, labels = np.where(values == yes, 0, 1), [column.name]
        else:
            bins = Bins.of(column, values, STRETCHES, MOST_LEVELS)
            codes = bins.codes(values)
            labels = [f"{column.name}={bins.label(at, at, values, speller)}" for at in range(len(bins.starts))]
        rows = np.flatnonzero(codes < len(labels))
        entries.append((rows, len(names) + codes[rows]))
        names += labels
    if not entries:
        raise InputError(f"{raw.title} has no column to make items from. For a row an item, give --basket and --item.")
    notes = [*table.notes, "Took each row as a basket. For a table with a row for each item, give --basket and --item."]
    notes += [f"Left out {listing(list(left_out))}."] * bool(left_out)
    baskets, items = (np.concatenate(each).astype(np.int32) for each in zip(*entries, strict=True))
    return Baskets(baskets, items, raw.rows, names, tuple(notes))
