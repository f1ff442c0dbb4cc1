"""Single columns of a table that is not learned from as it stands, such as a log or the history of a series."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import polars as pl

from fitwright.data.cells import Cells, listed
from fitwright.data.inference import infer_table
from fitwright.data.new_rows import Tally, read_new_rows
from fitwright.data.raw import RawTable, ReadOptions
from fitwright.data.spelling import counted, quote
from fitwright.data.table import Column, Kind, Schema, Table

_CENTURY = 3.2e9


def inferred(raw: RawTable, options: ReadOptions, names: Iterable[str], forced: dict[str, str] | None = None) -> Table:
    """Only these columns. `--kind` may also name the columns of other tables."""
    wanted = set(names)
    kinds = {name: kind for name, kind in (options.kinds or {}).items() if raw.match(name) in wanted}
    return infer_table(replace(raw, notes=()), replace(options, kinds=(forced or {}) | kinds), set(raw.names) - wanted)


def read_as_before(raw: RawTable, options: ReadOptions, columns: Iterable[Column]) -> Table:
    """By the decisions of training. Later times are expected, so they are not remarked on."""
    widened = tuple(
        replace(each, high=each.high + _CENTURY) if each.kind is Kind.TIME and each.high else each for each in columns
    )
    new = read_new_rows(Schema(widened), raw, options)
    Tally().add(new).refuse_mostly_unreadable()
    notes = (
        f"Made gaps of {counted(lost.count, 'unreadable cell')} in {quote(name)} of {raw.name}, "
        f"such as {quote(lost.example)} on {lost.place}."
        for name, lost in new.unreadable.items()
    )
    return replace(new.table, notes=tuple(notes))


def gathered(cells: Cells, rows: np.ndarray) -> Cells:
    """In any order, with repeats, and with a gap for -1."""
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf":
        cells = pl.Series(cells)
    if isinstance(cells, pl.Series):
        return cells.gather(pl.Series(rows, dtype=pl.Int64).replace(-1, None))
    return np.array([*listed(cells), None], object)[rows].tolist() if len(cells) else [None] * len(rows)


def echoed(name: str, cells: Cells) -> pl.Series:
    """The user's cells, for a table that is written."""
    if isinstance(cells, list) and len(set(map(type, cells)) - {type(None)}) > 1:
        cells = [cell if cell is None else str(cell) for cell in cells]
    if isinstance(cells, list):
        cells = [cell.encode(errors="replace").decode() if isinstance(cell, str) else cell for cell in cells]
    series = pl.Series(name, cells, strict=False)
    return series.cast(pl.String) if series.dtype in (pl.Null, pl.Categorical, pl.Enum) else series


def named_answers(naming: list[pl.Series], answers: list[pl.Series], reserved: Iterable[str] = ()) -> pl.DataFrame:
    """A key that is named like an answer gives way."""
    taken = {*reserved, *(each.name for each in answers)}
    return pl.DataFrame(
        [*(each.alias(f"{each.name}_key") if each.name in taken else each for each in naming), *answers]
    )
