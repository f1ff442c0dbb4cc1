"""Putting one spelling in place of several, before anything is decided about a column."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from fitwright.cleaning.amounts import NUMBER, parse_amount
from fitwright.data.cells import Cells, as_text, distinct, is_categorical
from fitwright.data.raw import RawTable, ReadOptions
from fitwright.data.readers import as_spelled, merged
from fitwright.data.spelling import counted, listing, quote
from fitwright.data.table import Column, Kind
from fitwright.errors import InputError

Merges = Mapping[str, Mapping[str, tuple[str, ...]]]


def with_merges(raw: RawTable, merges: Merges, names: Iterable[str | None], options: ReadOptions) -> RawTable:
    """For targets and groups, which are read from their cells and not through a `Column`."""
    for name in {raw.match(name) for name in names if name} if merges else ():
        if name is not None and (column := aliased_column(raw, merges, name, options)).aliases:
            raw = merge_column(raw, column)[0]
    return raw


def aliased_column(raw: RawTable, merges: Merges, name: str, options: ReadOptions) -> Column:
    """A column that holds only the merges of the one with this name."""
    groups = [group for typed, of_column in merges.items() if raw.match(typed) == name for group in of_column.items()]
    # The kept value is its own alias, so that it is spelled as the user spells it.
    aliases = tuple(dict.fromkeys((other, kept) for kept, others in groups for other in (kept, *others)))
    column = Column(name, Kind.CATEGORY, exact_spelling=bool(options.exact_spelling), aliases=aliases)
    for other, kept in aliases:
        if column.alias_key(rival := merged(other, column)) != column.alias_key(kept):
            raise InputError(
                f"--merge makes {quote(other)} in {quote(name)} both {quote(kept)} and {quote(rival)}. "
                "List each value once, under the one to keep."
            )
    return column


def merge_column(raw: RawTable, column: Column) -> tuple[RawTable, str]:
    """The table with this column's aliases replaced, and a note of how many there were."""
    cells = raw.columns[column.name]
    found = distinct(cells)
    changed, kept_values = 0, set()
    replaced = [_in_type_of(cell, merged(cell, column)) for cell in found.cells]
    for old, new, count in zip(found.cells, replaced, found.counts(), strict=True):
        if new is not old and column.alias_key(as_spelled(old)) != column.alias_key(as_spelled(new)):
            changed += count
            kept_values.add(as_spelled(new))
    note = f"Merged {counted(changed, 'cell')} of {quote(column.name)} into {listing(sorted(kept_values))}."
    if not changed:
        others = [other for other, kept in column.aliases if other != kept]
        note = f"Merged nothing in {quote(column.name)}, where no row has {listing(others)} as a value of its own."
    new_cells: Cells
    if (texts := as_text(replaced)) is None:
        new_cells = [replaced[code] for code in found.codes.tolist()]
    else:
        new_cells = texts.gather(found.codes).cast(pl.Categorical if is_categorical(cells) else pl.String)
    return replace(raw, columns={**raw.columns, column.name: new_cells}), note


def _in_type_of(old: Any, new: Any) -> Any:
    """Typed numbers and truths stay typed, so that the labels of a target do."""
    if new is old or isinstance(old, str):
        return new
    if isinstance(old, bool):
        return {"true": True, "false": False}.get(new.lower(), new)
    amount = parse_amount(new)
    if not isinstance(old, int | float) or amount is None or amount[1] != NUMBER:
        return new
    return int(amount[0]) if isinstance(old, int) and amount[0].is_integer() else amount[0]
