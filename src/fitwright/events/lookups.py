"""Plain tables with one row for each key, joined to the rows or to a log."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from fitwright.data.cells import Cells, times_of
from fitwright.data.columns import gathered, inferred, read_as_before
from fitwright.data.keys import Keys, compacted, is_unique, key_words
from fitwright.data.raw import IN_MEMORY, RawTable, ReadOptions
from fitwright.data.spelling import counted, listing
from fitwright.data.table import Column, Kind
from fitwright.errors import InputError
from fitwright.events.recipe import Lookup
from fitwright.problem.copies import row_hashes

MEASURES = (Kind.NUMBER, Kind.TIME)


def short_name(raw: RawTable, otherwise: str) -> str:
    return otherwise if raw.name == IN_MEMORY else Path(raw.name).name.partition(".")[0] or otherwise


def lookup_recipe(
    raw: RawTable, options: ReadOptions, key: Sequence[str], rows: RawTable, logs: Sequence[RawTable]
) -> Lookup:
    """It joins by columns that never repeat in it: `--key`, or else whichever give the most rows a match."""
    hosts: list[tuple[int | None, RawTable]] = [(None, rows), *enumerate(logs)]
    offers = [(number, way) for number, host in hosts for way in _ways(raw, key, host)]

    def merit(offer: tuple[int | None, tuple[str, ...]]) -> tuple[bool, bool, float]:
        host, way, keys = dict(hosts)[offer[0]], offer[1], Keys(options.exact_spelling)
        keys.of(raw, way)
        count, some = len(keys), host.take(np.arange(0, host.rows, 1 + host.rows // 5000))
        codes = keys.of(some, way)
        # Two tables that each number their own rows match by chance.
        is_chance = len(offers) > 1 and way != tuple(key) and is_unique(some, way)
        return (
            count >= 0.6 * raw.rows,
            way == tuple(key),
            float(np.mean((codes >= 0) & (codes < count)) - 0.5 * is_chance) + count / raw.rows,
        )

    if not offers:
        raise InputError(
            f"{raw.title} shares no column with the rows or the logs, so it cannot be joined. "
            f"Give its key the same name there. Its columns are {listing(raw.names, most=12)}."
        )
    log, on = max(offers, key=merit)
    host, found = rows if log is None else logs[log], set(map(raw.find, on))
    columns = inferred(raw, options, (name for name in raw.names if name not in found)).schema.columns
    # Other kinds are read by the model, or by the log, once they are joined.
    kept = [
        each if each.kind in MEASURES else Column(each.name, Kind.TEXT)
        for each in columns
        if each.kind not in (Kind.EMPTY, Kind.OTHER)
    ]
    names = (f"{each.name} in {short_name(raw, 'lookup')}" if host.has(each.name) else each.name for each in kept)
    return Lookup(raw.name, on, tuple(kept), tuple(names), log)


def _ways(raw: RawTable, key: Sequence[str], host: RawTable) -> list[tuple[str, ...]]:
    shared = tuple(name for name in raw.names if host.has(name) and raw.rows and host.rows)
    stated = [tuple(key)] if key and shared and all(raw.has(name) and host.has(name) for name in key) else []
    return list(filter(None, dict.fromkeys([*stated, *((name,) for name in shared), shared])))


def looked_up(host: RawTable, raw: RawTable, options: ReadOptions, lookup: Lookup, is_exact: bool) -> RawTable:
    """The host with the lookup's columns, which are blank where it lacks the key."""
    keys = Keys(is_exact)
    theirs, ours = keys.of(raw, lookup.on), keys.of(host, lookup.on)
    table = read_as_before(raw, options, (each for each in lookup.columns if each.kind in MEASURES))
    _refuse_clashes(raw, lookup, theirs)
    places = np.full(len(keys) + 1, -1)
    places[theirs] = np.arange(raw.rows)
    rows = np.where(ours < 0, -1, places[ours])
    columns: dict[str, Cells] = dict(host.columns)
    for column, name in zip(lookup.columns, lookup.given_as, strict=True):
        if column.kind in MEASURES:
            values = np.append(table.values[column.name], np.nan)[rows]
            columns[name] = times_of(values, column.has_date) if column.kind is Kind.TIME else values
        else:
            columns[name] = gathered(raw.columns[raw.find(column.name)] if raw.rows else [], rows)
    lacking = int(np.count_nonzero(rows < 0))
    notes = [f"{raw.title} has nothing for {counted(lacking, 'row')} of {host.name}."] * bool(lacking)
    return replace(host, columns=columns, notes=(*host.notes, *raw.notes, *table.notes, *notes))


def _refuse_clashes(raw: RawTable, lookup: Lookup, codes: np.ndarray) -> None:
    """A row that is merely there twice does no harm."""
    numbers, firsts = compacted(codes + 1)
    if len(firsts) == raw.rows or not lookup.columns:
        return
    contents = row_hashes(Keys().of(raw, [column.name]) + 0.0 for column in lookup.columns)
    for row in np.flatnonzero((contents != contents[firsts[numbers]]) & (codes >= 0))[:1]:
        raise InputError(
            f"{raw.title} has different rows for {key_words(raw, lookup.on, row)}, on "
            f"{raw.place(firsts[numbers[row]])} and {raw.place(row)}. "
            "Keep one, or if each has a time, pass it as --events."
        )
