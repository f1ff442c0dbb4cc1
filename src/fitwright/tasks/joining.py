"""From rows and their logs, or from a log alone, to one table to learn from."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fitwright.data.columns import inferred
from fitwright.data.describing import measure
from fitwright.data.keys import Keys, is_unique
from fitwright.data.raw import RawTable, ReadOptions
from fitwright.data.sources import read_raw
from fitwright.data.spelling import counted, listing, quote
from fitwright.data.table import Column, Kind
from fitwright.data.zones import all_on_the_wall, has_zone
from fitwright.errors import InputError
from fitwright.events import labelling
from fitwright.events.links import link_recipe
from fitwright.events.logs import recipe_for, time_column
from fitwright.events.lookups import looked_up, lookup_recipe, short_name
from fitwright.events.recipe import LogRecipe, Sides
from fitwright.problem.joining import ANY_EVENT, NO_EVENT, Joining
from fitwright.problem.problem import Problem
from fitwright.problem.roles import FEWEST_MOMENTS
from fitwright.problem.validation import NO_GROUP, Method
from fitwright.tasks.side_tables import (
    Offered,
    amounts_of,
    cutoffs_of,
    joined_rows,
    read_side,
    rows_from_log,
    with_cutoff,
    with_sides,
)

CUTOFF = "cutoff"
MANY_CUTOFFS = 24  # with fewer, the cut-off itself could only be memorised
UNKNOWN_GAP = (
    "Models are judged on later cut-offs than they learned from. If a label takes time to be known, give that time "
    "as --gap, or the score may be flattered."
)


@dataclass(frozen=True)
class Joined:
    rows: RawTable
    problem: Problem  # with the validation, and the columns to leave out, that the keys and cut-offs call for
    sides: Sides
    offered: Offered

    def likewise(self, data: Any, needs_labels: bool) -> RawTable | None:
        """Other rows, such as a test, joined to the same tables. If the rows came from a log, `data` is another."""
        if data is None:
            return None
        joining, options = self.problem.joining, replace(self.problem.reading, kinds={})
        rows, offered = read_raw(data, options, self.sides.key), self.offered
        is_log = bool(joining.horizon) and rows.has(self.sides.logs[0].time.name)
        has_own = self.sides.cutoff is not None and rows.has(self.sides.cutoff.name)
        offered = replace(offered, events=offered.events[is_log:], cutoff=None if has_own else offered.cutoff)
        return joined_rows(rows, self.sides, joining, offered, options, needs_labels)[0]


def join(data: Any, problem: Problem, offered: Offered) -> Joined | None:
    joining, options = (
        problem.joining,
        replace(problem.reading, kinds={**problem.joining.kinds, **problem.reading.kinds}),
    )
    problem = replace(problem, drop=(*problem.drop, *joining.drop), reading=options)
    if not offered.tables and not joining.horizon:
        if joining != Joining():
            raise InputError("--key, --event-time and --cutoff go with a log. Give --events FILE, or --horizon.")
        return None
    if not joining.key and (offered.events or offered.links is not None or joining.horizon):
        raise InputError("Name the column that says whose each event is, such as a customer, with --key.")
    if len(joining.key) > 1 and offered.links is not None:
        raise InputError("--links needs a --key of one column.")
    rows = read_raw(data, options, [*joining.key, *problem.targets * (not joining.horizon)])
    logs = [rows] * bool(joining.horizon) + [read_side(each, options, joining.key) for each in offered.events]
    is_local = not (
        joining.cutoff
        and has_zone(rows.columns[rows.find(joining.cutoff)] if rows.has(joining.cutoff) else [joining.cutoff])
    )
    logs = list(map(all_on_the_wall, logs)) if is_local else logs
    clocks = [_clock(log, options, joining) for log in logs]
    horizon = None
    if joining.horizon:
        horizon = labelling.Horizon.of(joining.horizon, clocks[0][0])
        rows, problem = _labelled(logs[0], problem, horizon, *clocks[0])
    for_all = None if joining.cutoff is None or rows.has(joining.cutoff) else joining.cutoff
    rows, cutoff = _with_cutoffs(rows, options, joining, [time for time, _ in clocks])
    cutoffs = cutoffs_of(rows, options, cutoff) if cutoff else np.zeros(rows.rows)
    latest = float(cutoffs.max(initial=-np.inf))

    tables = [read_side(each, options, joining.key) for each in offered.lookup]
    links = None if offered.links is None else read_side(offered.links, options, ())
    seen = [log.take(np.flatnonzero(times <= latest)) for log, (_, times) in zip(logs, clocks, strict=True)]
    lookups, wider = [], rows
    for table in tables:
        lookups.append(lookup := lookup_recipe(table, options, joining.key, wider, seen))
        if lookup.log is None:
            wider = looked_up(wider, table, options, lookup, options.exact_spelling)
        else:
            seen[lookup.log] = looked_up(seen[lookup.log], table, options, lookup, options.exact_spelling)
    recipes = _log_recipes(seen, clocks, latest, problem, cutoff) if cutoff else ()
    (known := Keys(options.exact_spelling)).of(rows, joining.key if links else ())
    linking = link_recipe(links, options, joining.event_times, latest, known) if links else None
    if linking and linking.time and not (cutoff and cutoff.kind is linking.time.kind):
        raise InputError(
            f"The links have times in {quote(linking.time.name)}, so each row needs a --cutoff of the same kind."
        )
    key = tuple(map(rows.find, joining.key))
    sides = Sides(
        key, cutoff, recipes, linking, tuple(lookups), (), options.exact_spelling, is_local, latest if horizon else None
    )

    offered = Offered(tuple(logs), tuple(tables), links)
    joined = with_sides(rows, sides, offered, options)
    sides = replace(sides, made=tuple(name for name in joined.names if name not in rows.columns))
    problem, notes = _restated(problem, joined, [*logs, *tables], sides, cutoffs, horizon)
    return Joined(replace(joined, notes=(*joined.notes, *notes)), problem, sides, replace(offered, cutoff=for_all))


def _clock(log: RawTable, options: ReadOptions, joining: Joining) -> tuple[Column, np.ndarray]:
    key = [log.find(name) for name in joining.key]
    if not log.rows:
        raise InputError(f"{log.title} has a header but no events.")
    if found := time_column(log, options, joining.event_times, key):
        return found
    for name in joining.event_times:
        log.find(name)
    raise InputError(f"{log.title} has no column of dates. Say when each event happened, with --event-time.")


def _labelled(
    log: RawTable, problem: Problem, horizon: labelling.Horizon, time: Column, times: np.ndarray
) -> tuple[RawTable, Problem]:
    joining, options = problem.joining, problem.reading
    (keys := Keys(options.exact_spelling)).of(log, joining.key)
    if not 0 < len(keys) < log.rows:
        raise InputError(
            f"With --horizon, DATA is the log, but no value of {listing(joining.key)} repeats in {log.name}. "
            "Give the log as DATA, and a table of one row a key as --lookup."
        )
    amounts = amounts_of(log, joining, options)
    moments = labelling.cutoffs_for(time, times, horizon, len(keys))
    key = [log.find(name) for name in joining.key]
    rows = rows_from_log(log, options, key, time, times, CUTOFF, moments, (joining, horizon, amounts))
    span = " to ".join(dict.fromkeys(measure(time, each) for each in moments[[0, -1]]))
    note = f"Made {counted(rows.rows, 'labelled row')} at {counted(len(moments), 'cut-off')}: {span}."
    task = problem.task or (None if joining.outcome in (NO_EVENT, ANY_EVENT) else "regression")
    problem = replace(problem, targets=(labelling.label_name(joining, horizon),), task=task)
    return replace(rows, notes=(note,)), problem


def _with_cutoffs(
    rows: RawTable, options: ReadOptions, joining: Joining, times: list[Column]
) -> tuple[RawTable, Column | None]:
    stated = CUTOFF if joining.horizon else joining.cutoff
    if stated is None:
        if times:
            raise InputError(
                "Say up to when events count for each row, with --cutoff COLUMN or a date. "
                "Without it, the events that make the answer could be learned from."
            )
        return rows, None
    if not rows.has(stated) and any(map(str.isdigit, stated)):
        rows, stated = with_cutoff(rows, CUTOFF, stated), CUTOFF
    (column,) = inferred(rows, options, [rows.find(stated)]).schema.columns
    for time in times or [column]:
        if column.kind is not time.kind or not (column.has_date or column.kind is Kind.NUMBER):
            raise InputError(
                f"--cutoff {quote(joining.cutoff)} is read as {column.describe()}, and {quote(time.name)} as "
                f"{time.describe()}. Both must be dates, or both numbers that count time."
            )
    return rows, column


def _log_recipes(
    seen: list[RawTable], clocks: list[tuple[Column, np.ndarray]], latest: float, problem: Problem, cutoff: Column
) -> tuple[LogRecipe, ...]:
    names = [short_name(log, f"log {number}") for number, log in enumerate(seen, 1)]
    names = names if len(set(names)) == len(names) else [f"log {number + 1}" for number in range(len(seen))]
    recipes = []
    for log, name, (time, times) in zip(seen, names, clocks, strict=True):
        if not log.rows:
            raise InputError(
                f"Every event in {log.name} is later than the last cut-off, {measure(time, latest)}, so none may be "
                "learned from. Check --cutoff and --event-time."
            )
        unused = [log.find(each) for each in (*problem.joining.key, *problem.drop) if log.has(each)]
        prefix = f"{name}: " * (len(seen) > 1)
        recipes.append(recipe_for(log, problem.reading, time, times[times <= latest], unused, prefix, cutoff))
    return tuple(recipes)


def _source_notes(sides: Sides) -> list[str]:
    undated = " It has no times, so it must hold nothing that was learned after a cut-off."
    notes = [f"Joined {each.name} on {listing(each.on)}.{undated * bool(sides.cutoff)}" for each in sides.lookups]
    if links := sides.links:
        notes.append(f"Linked {' to '.join(map(quote, links.ends))} in {links.name}.{undated * (not links.time)}")
    made = len(sides.made) - sum(len(each.columns) for each in sides.lookups if each.log is None)
    return notes + [f"Made {counted(made, 'column')} for each row, from no event later than its cut-off."] * bool(
        sides.logs
    )


def _restated(
    problem: Problem,
    rows: RawTable,
    logs: list[RawTable],
    sides: Sides,
    cutoffs: np.ndarray,
    horizon: labelling.Horizon | None,
) -> tuple[Problem, list[str]]:
    validation, moments, notes = problem.validation, len(np.unique(cutoffs)), []
    unused = [*sides.key * bool(sides.logs or sides.links)]
    unused += [sides.cutoff.name] if sides.cutoff and moments < MANY_CUTOFFS else []
    is_open = validation.method in (None, Method.FORWARD, Method.HOLDOUT) and not validation.repeats
    if sides.cutoff and is_open and moments >= FEWEST_MOMENTS and validation.time in (None, sides.cutoff.name):
        # A row is learned from only once its whole horizon is over.
        gap = f"{horizon.length * (1 - 1e-7):.9f}{'s' * sides.cutoff.has_date}" if horizon else None
        notes += [UNKNOWN_GAP] * (not gap and not validation.gap)
        validation = replace(
            validation, time=sides.cutoff.name, group=validation.group or NO_GROUP, gap=validation.gap or gap
        )
    elif horizon and moments == 1:
        notes.append(
            "The log is too short to judge on a later cut-off, so the score is for other keys at the same one."
        )
    elif not validation.group and not validation.time and moments > 1 and len(sides.key) == 1:
        validation = replace(validation, group=sides.key[0])
    if moments == 1 and sides.logs and not validation.group and is_unique(rows, sides.key):
        validation = replace(validation, group=NO_GROUP)  # keys with the same past are no copies of one another
    if not validation.time:  # with so few cut-offs there is nothing to keep apart
        validation = replace(
            validation, gap=None, method=None if validation.method is Method.FORWARD else validation.method
        )
    notes += _source_notes(sides)

    def is_ours(name: str) -> bool:
        """--drop and --kind may also name the columns of a log."""
        return rows.has(name) or not any(log.has(name) for log in logs)

    drop = [name for name in problem.drop if is_ours(name)]
    kinds = {name: kind for name, kind in (problem.reading.kinds or {}).items() if is_ours(name)}
    kinds |= {f"{log.prefix}last {mix.column}": "category" for log in sides.logs for mix in log.mixes if mix.is_few}
    drop += [name for name in unused if name not in (*problem.keep, *drop)]
    joining = replace(
        problem.joining,
        drop=tuple(name for name in problem.drop if name not in drop),
        kinds={name: kind for name, kind in problem.reading.kinds.items() if name not in kinds},
    )
    reading = replace(problem.reading, kinds=kinds)
    return replace(problem, drop=tuple(drop), validation=validation, reading=reading, joining=joining), notes
