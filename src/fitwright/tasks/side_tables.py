"""Rows with the columns that a model makes from its other tables."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from fitwright.data.cells import Cells, times_of
from fitwright.data.columns import gathered, inferred, read_as_before
from fitwright.data.coverage import covered
from fitwright.data.describing import measure
from fitwright.data.keys import Keys
from fitwright.data.raw import RawTable, ReadOptions
from fitwright.data.sources import read_raw
from fitwright.data.spelling import counted, listing, quote
from fitwright.data.table import Column, Kind
from fitwright.data.zones import all_on_the_wall
from fitwright.errors import InputError
from fitwright.events import labelling
from fitwright.events.links import link_summaries
from fitwright.events.logs import Log, read_log
from fitwright.events.lookups import looked_up
from fitwright.events.recipe import Sides
from fitwright.events.summaries import summaries
from fitwright.events.timeline import Timeline
from fitwright.model.model import Model
from fitwright.problem.joining import Joining

FEWEST_TO_REFUSE = 20


@dataclass(frozen=True)
class Offered:
    """The other tables of one call."""

    events: tuple[Any, ...] = ()
    lookup: tuple[Any, ...] = ()
    links: Any = None
    cutoff: str | None = None  # for rows that have none

    @property
    def tables(self) -> tuple[Any, ...]:
        return (*self.events, *self.lookup, *([] if self.links is None else [self.links]))


OFFERS = tuple(each.name for each in fields(Offered))


def read_side(data: Any, options: ReadOptions, expect: Sequence[str]) -> RawTable:
    """The sheet and the header's row that were given are those of the main table."""
    return read_raw(data, replace(options, sheet=None, header_row=None), expect)


def with_sides(rows: RawTable, sides: Sides, offered: Offered, options: ReadOptions) -> RawTable:
    """`rows` have the key and the cut-off."""
    numbering, given = Keys(sides.is_exact, options.gaps), dict(rows.columns)
    local = all_on_the_wall if sides.on_the_wall else lambda raw: raw
    logs = [
        local(read_side(data, options, [*sides.key, each.time.name]))
        for data, each in zip(offered.events, sides.logs, strict=True)
    ]
    for data, lookup in zip(offered.lookup, sides.lookups, strict=True):
        table = read_side(data, options, lookup.on)
        if lookup.log is None:
            rows = looked_up(rows, table, options, lookup, sides.is_exact)
        elif logs[lookup.log].rows:
            logs[lookup.log] = looked_up(logs[lookup.log], table, options, lookup, sides.is_exact)
    if not (sides.logs or sides.links):
        return rows
    cutoffs = cutoffs_of(local(rows), options, sides.cutoff) if sides.cutoff else np.zeros(rows.rows)
    keys, made, notes = numbering.of(rows, sides.key), dict[str, Cells](), list(rows.notes)
    first: Log | None = None
    for raw, recipe in zip(logs, sides.logs, strict=True):
        log = read_log(raw, options, recipe, sides.key, numbering, sides.is_exact)
        notes += [
            *log.notes,
            *_coverage_notes(log, raw.name, sides.key, keys, cutoffs, first is None and not sides.made),
        ]
        made.update(summaries(log, keys, cutoffs))
        first = first or log
    if sides.links:
        links = local(read_side(offered.links, options, sides.links.ends))
        made.update(link_summaries(links, options, sides.links, numbering, keys, cutoffs, first))
    if not sides.made and (clash := [name for name in made if name in given]):
        raise InputError(f"{rows.title} already has a column {quote(clash[0])}, which its events give. Rename it.")
    return replace(rows, columns={**rows.columns, **made}, notes=tuple(dict.fromkeys(notes)))


def cutoffs_of(rows: RawTable, options: ReadOptions, column: Column) -> np.ndarray:
    cutoffs = read_as_before(rows, options, [column]).values[column.name].astype(np.float64)
    for row in np.flatnonzero(np.isnan(cutoffs))[:1]:
        raise InputError(
            f"The cut-off {quote(column.name)} is blank or unreadable on {rows.place(row)} of {rows.name}, so it is "
            "not known which events came before. Fill it in, with a date such as 2025-03-31."
        )
    return cutoffs


def _coverage_notes(
    log: Log, name: str, key: Sequence[str], keys: np.ndarray, cutoffs: np.ndarray, is_main: bool
) -> list[str]:
    line, time = log.line, log.recipe.time
    if not len(line.times) or not len(keys):
        return []
    if is_main and len(keys) >= FEWEST_TO_REFUSE and not line.until(keys, np.full(len(keys), np.inf)).counts.any():
        raise InputError(f"None of the rows' values of {listing(key)} is in {name}. Check that it is the right log.")
    without = int(np.count_nonzero(line.until(keys, cutoffs).counts == 0))
    notes = [f"Found no event in {name} by the cut-off for {counted(without, 'row')}."] * bool(without)
    if len(keys) >= FEWEST_TO_REFUSE and cutoffs.max() - line.times.max() > log.recipe.windows[0].length:
        notes.append(
            f"The last event in {name} is at {measure(time, line.times.max())}, well before the cut-off "
            f"{measure(time, cutoffs.max())}. If later events are missing, every key looks idler than it is."
        )
    return notes


def with_cutoff(rows: RawTable, name: str, cutoff: Any) -> RawTable:
    """`cutoff` is another column, or one time for all rows."""
    found = rows.match(cutoff) if isinstance(cutoff, str) else None
    cells = rows.columns[found] if found else [cutoff] * rows.rows
    return replace(rows, columns={**rows.columns, rows.match(name) or name: cells})


def rows_from_log(
    raw: RawTable,
    options: ReadOptions,
    key: Sequence[str],
    time: Column,
    times: np.ndarray,
    cutoff: str,
    moments: np.ndarray,
    labelled: tuple[Joining, labelling.Horizon, np.ndarray | None] | None,
) -> RawTable:
    """Each key at each of the `moments`, with its label if that is wanted."""
    codes = (numbering := Keys(options.exact_spelling, options.gaps)).of(raw, key)
    line = Timeline.of(codes, times, len(numbering))
    keys, cutoffs = labelling.rows_at(line, moments)
    columns = {name: gathered(raw.columns[raw.find(name)], line.rows[line.starts[keys]]) for name in key}
    columns[cutoff] = cutoffs
    if time.kind is Kind.TIME:
        columns[cutoff] = np.asarray(times_of(cutoffs, True)).astype("M8[us]" if (moments % 86400).any() else "M8[D]")
    if labelled:
        joining, horizon, amounts = labelled
        name = labelling.label_name(joining, horizon)
        columns[name] = labelling.labels(joining, line, amounts, keys, cutoffs, horizon.length)
    return RawTable(raw.name, columns, len(keys))


def amounts_of(log: RawTable, joining: Joining, options: ReadOptions) -> np.ndarray | None:
    """What a label adds up, if anything."""
    if not joining.summed:
        return None
    table = inferred(log, options, [name := log.find(joining.summed)])
    if table.schema.columns[0].kind is not Kind.NUMBER:
        raise InputError(
            f'With --horizon, --target is "no event", "any event", "events" or a column of numbers to add up, '
            f"but {quote(name)} is read as {table.schema.columns[0].describe()}."
        )
    return table.values[name]


def for_model(
    model: Model, data: Any, offered: Offered, options: ReadOptions, needs_labels: bool = False
) -> tuple[Any, tuple[str, ...]]:
    """What the model can read, and the columns that name each row if the rows were made from a log."""
    if (sides := model.sides) is None:
        if offered.tables or offered.cutoff:
            raise InputError("This model was fitted without --events, --lookup or --links. Leave them out.")
        return data, ()
    options = replace(options, missing=(*options.gaps, *model.record.problem.reading.gaps))
    rows = read_raw(data, options, [*sides.key, *([sides.cutoff.name] if sides.cutoff else [])])
    made = (name for name in model.schema.names if name in sides.made)
    if not offered.tables and (not rows.columns or all(map(rows.has, made))):
        return rows, ()
    return joined_rows(rows, sides, model.record.problem.joining, offered, options, needs_labels)


def joined_rows(
    rows: RawTable, sides: Sides, joining: Joining, offered: Offered, options: ReadOptions, needs_labels: bool
) -> tuple[RawTable, tuple[str, ...]]:
    leading: tuple[str, ...] = ()
    is_log = sides.last_cutoff is not None and len(offered.events) < len(sides.logs)
    if is_log and sides.cutoff and rows.has(sides.logs[0].time.name):
        offered, leading = replace(offered, events=(rows, *offered.events)), (*sides.key, sides.cutoff.name)
        rows = _keys_of_log(sides, joining, rows, offered.cutoff, options, needs_labels)
    elif sides.cutoff and offered.cutoff is not None:
        rows = with_cutoff(rows, sides.cutoff.name, offered.cutoff)
    _check_offered(sides, offered)
    if sides.cutoff and rows.rows and not rows.has(sides.cutoff.name):
        raise InputError(
            f"{rows.title} lacks the column {quote(sides.cutoff.name)}, which says up to when events count. "
            "Add it, or give one time for all rows with --cutoff."
        )
    return with_sides(rows, sides, offered, options), leading


def _check_offered(sides: Sides, offered: Offered) -> None:
    for option, wanted, given in (
        ("events", sides.logs, len(offered.events)),
        ("lookup", sides.lookups, len(offered.lookup)),
        ("links", [sides.links] if sides.links else [], offered.links is not None),
    ):
        if len(wanted) != given:
            like = f", like {listing([each.name for each in wanted])} in training" * bool(wanted)
            order = ", in that order" * (len(wanted) > 1)
            raise InputError(
                f"This model needs {counted(len(wanted), 'table')} as --{option}{like}{order}. It was given {given:d}."
            )


def _keys_of_log(
    sides: Sides, joining: Joining, raw: RawTable, cutoff: str | None, options: ReadOptions, needs_labels: bool
) -> RawTable:
    assert sides.cutoff and sides.last_cutoff is not None
    time, options, raw = sides.logs[0].time, replace(options, exact_spelling=sides.is_exact), all_on_the_wall(raw)
    values = read_as_before(raw, options, [time]).values
    if np.isnan(times := values[time.name]).all():
        raise InputError(f"{raw.title} has no event with a time in {quote(time.name)}.")
    horizon, end = labelling.Horizon.of(joining.horizon or "", time), covered(times)[1]
    moment = end - horizon.length * needs_labels
    if cutoff is None and len(np.unique(Keys(sides.is_exact).of(raw, sides.key))) < FEWEST_TO_REFUSE:
        raise InputError(
            "The last event of so few keys does not tell what day it is, and they would all look active. "
            "Give the time to answer for, as --cutoff."
        )
    if cutoff is not None:
        moment = cutoffs_of(RawTable("--cutoff", {sides.cutoff.name: [cutoff]}, 1), options, sides.cutoff)[0]
    if needs_labels and not sides.last_cutoff + horizon.length <= moment <= end - horizon.length:
        raise InputError(
            f"The model learned from events up to {measure(time, sides.last_cutoff + horizon.length)}. To score it, "
            f"the log must cover a whole horizon of {horizon.words} after a cut-off that is no earlier. "
            f"{raw.title} ends at {measure(time, end)}."
        )
    labelled = (joining, horizon, amounts_of(raw, joining, options)) if needs_labels else None
    return rows_from_log(raw, options, sides.key, time, times, sides.cutoff.name, np.array([moment]), labelled)
