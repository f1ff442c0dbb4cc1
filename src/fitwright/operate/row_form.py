"""The one form in which a store keeps a row, whichever file or request it came from.

A row is a list with a cell for each column and then for each target. A number is a float and a time is its seconds, so
that files with different decimal marks or date orders can be mixed. Text in such a column is an unreadable cell.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from fitwright.cleaning.merging import Merges, with_merges
from fitwright.data.cells import Cells, distinct, listed, plain, take, times_of
from fitwright.data.new_rows import read_new_rows
from fitwright.data.raw import RawTable, ReadOptions
from fitwright.data.readers import READERS, Locale, Trouble, as_spelled
from fitwright.data.spelling import GAP_MARKERS, fold
from fitwright.data.table import Column, Kind, Schema
from fitwright.data.tags import tag_texts
from fitwright.data.target import TargetColumn
from fitwright.problem.roles import keys_of

MEASURES = (Kind.NUMBER, Kind.TIME)
Row = Sequence[Any]


@dataclass(frozen=True)
class RowForm:
    columns: tuple[Column, ...]
    targets: tuple[TargetColumn, ...]
    needed: tuple[str, ...]  # by the first model. No later one may ask a request for more.
    key: str | None = None  # the column that names a row
    weight: str | None = None
    query: str | None = None
    leaks: tuple[str, ...] = ()  # suspected by the first model. No model is trained or judged with their help.
    # Whether rows never repeat by chance, so that a repeat is the same row: in all columns, and in the needed ones.
    is_distinct: bool = False
    is_distinct_in_needed: bool = False
    seldom_repeats: bool = False  # so a test loses little by leaving out rows whose needed cells were seen before

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return (*self.inputs, *(target.name for target in self.targets))

    def found_in(self, raw: RawTable) -> dict[str, str]:
        """Our name for each of its columns that we keep, and its own."""
        ours = frozenset(self.names)
        return {name: theirs for name in self.names if (theirs := raw.match(name, ours)) is not None}

    def input_cells(self, raw: RawTable, options: ReadOptions, is_one_source: bool = True) -> list[list[Any] | None]:
        """For each column, or None if it is absent."""
        found = self.found_in(raw)
        measured = tuple(each for each in self.columns if each.kind in MEASURES and each.name in found)
        new = read_new_rows(Schema(measured), raw, options, is_one_source=is_one_source)
        locale = Locale(options.decimal, options.date_order, raw.separator == ";")

        def cells(column: Column) -> list[Any]:
            given = raw.columns[found[column.name]]
            if column.kind not in MEASURES:
                return _texts(given, options)
            values = new.table.values[column.name]
            kept, gaps = values.tolist(), np.flatnonzero(np.isnan(values))
            for row, cell in zip(gaps.tolist(), listed(take(given, gaps)), strict=True):
                is_lost = column.name in new.unreadable and isinstance(
                    READERS[column.kind](cell, column, locale), Trouble
                )
                kept[row] = _text(plain(cell), options) if is_lost else None
            return kept

        return [cells(column) if column.name in found else None for column in self.columns]

    def label_cells(self, raw: RawTable, options: ReadOptions, merges: Merges) -> list[list[Any]]:
        """For each target. A class is spelled as in training, and a gap is None."""
        raw = with_merges(raw, merges, [target.name for target in self.targets], options)
        return [_labels(target, raw, options) for target in self.targets]

    def table(self, rows: Sequence[Row], name: str = "the store") -> RawTable:
        """Typed, so that it reads alike with any options."""
        parts = list(zip(*rows, strict=True)) or [()] * len(self.names)
        inputs = (_typed(column, cells) for column, cells in zip(self.columns, parts, strict=False))
        return RawTable(
            name, dict(zip(self.names, [*inputs, *map(list, parts[len(self.columns) :])], strict=True)), len(rows)
        )

    def weighable(self, rows: Sequence[Row]) -> RawTable:
        """As a table that can be scored and learned from. A row needs its query, and gets the usual weight."""
        raw = self.table(rows)
        raw = replace(raw, columns={**raw.columns, **{name: [None] * raw.rows for name in self.leaks}})
        if self.weight:
            weights = np.asarray(raw.columns[self.weight])
            usual = np.median(weights[weights > 0]) if (weights > 0).any() else 1.0
            raw = replace(raw, columns={**raw.columns, self.weight: np.where(weights >= 0, weights, usual)})
            raw = raw.take(np.flatnonzero(weights != 0))
        return raw.take(np.flatnonzero(keys_of(raw, self.query) >= 0)) if self.query else raw


def key_text(cell: Any) -> str | None:
    """As it is compared: a spreadsheet turns 007 into 7, and pandas 7 into 7.0."""
    if (cell := plain(cell)) is None or fold(text := as_spelled(cell).strip()) in GAP_MARKERS:
        return None
    whole = re.fullmatch(r"0*(\d+)(\.0+)?", text[:1000])
    return whole[1] if whole and len(text) < 1000 else text.encode(errors="replace").decode()


def _text(cell: Any, options: ReadOptions) -> str | None:
    if cell is None or (options.gaps and fold(as_spelled(cell)) in options.gaps):
        return None
    return as_spelled(cell).encode(errors="replace").decode() or None


def _texts(cells: Cells, options: ReadOptions) -> list[Any]:
    found = distinct(cells)
    return np.array([_text(cell, options) for cell in found.cells], object)[found.codes].tolist()


def _labels(target: TargetColumn, raw: RawTable, options: ReadOptions) -> list[Any]:
    cells = raw.columns[raw.find(target.name)]
    if target.separator:
        found = tag_texts(cells, target.separator)
        return np.array([_text(cell, options) or "" for cell in found.cells], object)[found.codes].tolist()
    values = target.read(raw, options)
    if not target.labels:
        return np.where(np.isnan(values), None, values).tolist()  # type: ignore[call-overload]
    spelled = np.array([*target.spell(np.arange(len(target.labels))).to_list(), None], object)
    labels, strangers = spelled[np.nan_to_num(values, nan=-1).astype(np.intp)].tolist(), np.flatnonzero(values < 0)
    for row, text in zip(strangers.tolist(), _texts(take(cells, strangers), options), strict=True):
        is_whole = target.label_type == "integer" and text and text.removeprefix("-").isdecimal() and len(text) < 18
        labels[row] = int(text) if is_whole else text
    return labels


def _typed(column: Column, cells: Sequence[Any]) -> Cells:
    if column.kind not in MEASURES:
        return pl.Series(cells, dtype=pl.String)
    if str in set(map(type, cells)):
        cells = [None if type(cell) is str else cell for cell in cells]
    values = np.array(cells, np.float64)
    return values if column.kind is Kind.NUMBER else times_of(values, column.has_date)
