"""Reading a history: the first time, when its outline is decided, and later by that outline."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fitwright.data.cells import distinct
from fitwright.data.columns import inferred
from fitwright.data.keys import Keys, compacted, key_text
from fitwright.data.raw import RawTable, ReadOptions
from fitwright.data.sources import read_raw
from fitwright.data.spelling import counted, listing, quote
from fitwright.data.table import Column, Kind
from fitwright.errors import InputError
from fitwright.forecasting import absences
from fitwright.forecasting.calendars import LEAST_YEARS, holidays_in
from fitwright.forecasting.clock import Clock
from fitwright.forecasting.entries import Entries
from fitwright.forecasting.frequency import MONTH, Frequency, inferred_frequency, stated_frequency
from fitwright.forecasting.gridding import Gridded, before_future, completed, gridded, is_open, without_strays
from fitwright.forecasting.outline import MOST_HORIZON, ZERO, Outline, Question
from fitwright.forecasting.panel import Panel, with_new_series
from fitwright.forecasting.past import last_where
from fitwright.forecasting.seasons import seasons_of

MOST_LEVELS, MOST_INPUTS = 5000, 100
RETURNS = 0.01  # the share of values that may be negative in what is still demand
NOT_IN_ADVANCE = "not known in advance"


@dataclass(frozen=True)
class History:
    outline: Outline
    panel: Panel
    keys: RawTable  # a row for each series
    future: Entries | None
    rows: int
    notes: tuple[str, ...]
    left_out: dict[str, str]


def first_history(data: Any, future_data: Any, question: Question) -> History:
    options = question.reading
    raw = read_raw(data, options, [question.target, question.time, *question.key])
    target, time, *key = (raw.find(name) for name in (question.target, question.time, *question.key))
    if len({target, time, *key}) < 2 + len(key):
        raise InputError("--target, --time and each --key must be different columns.")
    if raw.rows < 2:
        raise InputError(
            f"{raw.title} has {counted(raw.rows, 'row')}. A forecast needs at least two periods of history."
        )
    clock, keys = Clock.of(raw, time, options), Keys(options.exact_spelling)
    past = Entries.of(raw, tuple(key), clock, keys, options)
    future = _future(future_data, past, keys, options)
    past, future = (past, future) if future else _parted(past, _target(raw, target, options)[1], question.horizon)
    past, notes = before_future(past, future, len(keys))
    past, strays = (past, []) if question.absent else without_strays(past)
    frequency = _frequency(past, question)
    past, partial = _whole_periods(past.on_grid(frequency), frequency, question.combine)
    future = future and future.on_grid(frequency)

    column, truth = _target(past.raw, target, options)
    inputs, attributes, left_out = _columns(past, future, (target, time, *map(raw.find, question.drop)), options)
    outline = Outline(
        column,
        clock,
        frequency,
        tuple(key),
        _horizon(question, past.at[~np.isnan(truth)].max(), future),
        combine=question.combine,
        inputs=inputs,
        attributes=attributes,
        peers=_peers(past, options) if inputs else (),
        closed=absences.closed_phases(past.at, frequency),
        is_exact=options.exact_spelling,
        is_nonnegative=bool(np.mean(truth < 0) < RETURNS),
    )
    found = gridded(past, future, len(keys), outline, options)
    outline, absent = _with_absences(outline, found, past, question)
    if outline.has_own_ends and not future:
        found = gridded(past, future, len(keys), outline, options)
    history = _finished(found, past, future, outline, options, [*raw.notes, *notes, *strays, *partial, *absent])
    return replace(history, outline=_with_seasons(outline, history.panel, question), left_out=left_out)


def later_history(data: Any, future_data: Any, outline: Outline, options: ReadOptions) -> History:
    raw = read_raw(data, options, [outline.target.name, outline.clock.column.name, *outline.key])
    if not raw.rows:
        raise InputError(f"The history in {raw.name} has no rows. Give the past values of the series to forecast.")
    past = Entries.of(raw, outline.key, outline.clock, keys := Keys(outline.is_exact), options)
    future = _future(future_data, past, keys, options)
    if not future:
        past, future = _parted(
            past, _target(raw, raw.find(outline.target.name), options)[1], outline.horizon * (not outline.inputs)
        )
    if outline.inputs and not future:
        raise InputError(
            f"This model needs {listing([each.name for each in outline.inputs])} in advance. "
            "Give the rows to forecast as DATA, and the history as --history."
        )
    past, notes = before_future(past, future, len(keys))
    past, strays = without_strays(past)
    past, partial = _whole_periods(past.on_grid(outline.frequency), outline.frequency, outline.combine)
    future = future and future.on_grid(outline.frequency)
    found = gridded(past, future, len(keys), outline, options)
    for (name, usual), groups in zip(outline.peers, found.panel.peer_groups, strict=True):
        if len(groups) < 0.5 * usual * (groups.max() + 1):
            notes.append(f"The model compares each series with the others of its {quote(name)}, and most are absent.")
    return _finished(found, past, future, outline, options, [*raw.notes, *notes, *strays, *partial])


def _finished(
    found: Gridded, past: Entries, future: Entries | None, outline: Outline, options: ReadOptions, notes: list[str]
) -> History:
    panel, told = completed(found, future, outline, options)
    notes = [*notes, *found.notes, *told, *(future.raw.notes if future else ())]
    return History(
        outline,
        with_new_series(panel, [not each.levels for each in outline.attributes]),
        found.keys,
        future,
        past.raw.rows,
        tuple(dict.fromkeys(notes)),
        {},
    )


def _future(data: Any, past: Entries, keys: Keys, options: ReadOptions) -> Entries | None:
    if data is None:
        return None
    needed = [past.clock.column.name, *past.key]
    raw = read_raw(data, replace(options, sheet=None, header_row=None), needed)
    if not raw.rows:
        raise InputError(f"{raw.title} has no rows to forecast.")
    for name in (name for name in needed if not raw.has(name)):
        raise InputError(
            f"{raw.title} lacks {quote(name)}, which says which {'series' if name in past.key else 'period'} each row "
            f"to forecast is for. {raw.suggestion(name)}"
        )
    return Entries.of(raw, past.key, past.clock, keys, options)


def _parted(entries: Entries, truth: np.ndarray, horizon: int | None) -> tuple[Entries, Entries | None]:
    """Rows after the last value of any series are there to be forecast, unless they fall short of the horizon."""
    is_later = entries.times > entries.times[~np.isnan(truth)].max(initial=-np.inf)
    if is_later.all() or not is_later.any():
        return entries, None
    past, future = entries.take(np.flatnonzero(~is_later)), entries.take(np.flatnonzero(is_later))
    return past, future if len(future.distinct_times()[0]) >= (horizon or 0) else None


def _target(raw: RawTable, name: str, options: ReadOptions) -> tuple[Column, np.ndarray]:
    table = inferred(raw, options, [name])
    if (column := table.schema.columns[0]).kind is not Kind.NUMBER:
        raise InputError(f"A forecast is of numbers, but {quote(name)} is read as {column.describe()}.")
    return column, table.values[name]


def _frequency(past: Entries, question: Question) -> Frequency:
    if question.frequency is not None:
        return stated_frequency(question.frequency, past.clock.is_dated)
    times, counts = past.distinct_times()
    if len(times) < 2:
        raise InputError(f"Every row of {past.raw.name} is at {past.where(0)}. A forecast needs at least two periods.")
    return inferred_frequency(times, counts, past.clock.is_dated)


def _whole_periods(past: Entries, frequency: Frequency, combine: str | None) -> tuple[Entries, list[str]]:
    """The sum of half a month would look like a slump."""
    times = past.distinct_times()[0]
    if combine != "sum" or not frequency.is_stated or len(times) < 3:
        return past, []
    first, last = past.at.min(), past.at.max()
    counts = np.bincount(frequency.periods(times)[0] - first)
    fewest = counts[1:-1].min(initial=counts.max())
    begins, ends = frequency.times(np.array([first, last + 1]))
    slack = np.quantile(np.diff(times), 0.99, method="higher")
    # A weekend without rows is no sign that a month is unfinished, if it has as many as others.
    partial = [first] * bool(times[0] > begins and (counts[0] < fewest or times[0] - begins >= slack))
    left = ends - times[-1]
    partial += [last] * bool(left > np.median(np.diff(times)) and (counts[-1] < fewest or left > 1.01 * slack))
    if not partial or last - first < 3:
        return past, []
    starts = " and ".join(map(past.clock.words, frequency.times(np.array(partial))))
    note = f"Left out the {frequency.noun} from {starts}, which the rows cover only in part."
    return past.take(np.flatnonzero(~np.isin(past.at, partial))), [note]


def _horizon(question: Question, end: int, future: Entries | None) -> int:
    if not future:
        if question.horizon is None:
            raise InputError("Say how many periods to forecast, with --horizon, or give their rows as --future.")
        return question.horizon
    origins = np.full(future.series.max() + 1, end)
    np.minimum.at(origins, future.series, future.at - 1)
    steps = future.at - origins[future.series]
    if steps.max() > MOST_HORIZON:
        raise InputError(
            f"{future.subject(steps.argmax())} is to be forecast for {future.where(steps.argmax())}, which is "
            f"{steps.max():,} periods ahead. The limit is {MOST_HORIZON:,}."
        )
    return max(question.horizon or 0, int(steps.max()))


def _columns(
    past: Entries, future: Entries | None, unused: tuple[str, ...], options: ReadOptions
) -> tuple[tuple[Column, ...], tuple[Column, ...], dict[str, str]]:
    """Those known in advance, those fixed for a series, and why any other is left out."""
    raw, (numbers, firsts) = past.raw, compacted(past.series)
    others = inferred(raw, options, (name for name in raw.names if name not in (*unused, *past.key)))
    inputs, fixed, left_out = [], [name for name in past.key if name not in unused], {}
    for column in others.schema.columns:
        values = others.values.get(column.name)
        if values is None or column.kind is Kind.TIME:
            left_out[column.name] = "a second time" if values is not None else column.kind.value
        elif np.array_equal(values, values[firsts][numbers], equal_nan=True):
            fixed.append(column.name)
        elif not (future and future.raw.has(column.name)) or _is_withheld(column, values, future):
            left_out[column.name] = NOT_IN_ADVANCE
        elif _counts_periods(values, past.at):
            left_out[column.name] = "a second time"
        else:
            inputs.append(column)
    if len(inputs) > MOST_INPUTS:
        raise InputError(f"{len(inputs):,} columns are known in advance, and the limit is {MOST_INPUTS}. Use --drop.")
    levelled = {column.name for column in others.schema.columns if column.levels}.union(past.key)
    each = inferred(raw.take(np.sort(firsts)), options, fixed, {name: "category" for name in fixed if name in levelled})
    attributes = (
        column
        for column in each.schema.columns
        if 1 < column.level_count <= MOST_LEVELS or (column.kind is Kind.NUMBER and column.low != column.high)
    )
    return tuple(inputs), tuple(attributes), left_out


def _is_withheld(column: Column, values: np.ndarray, future: Entries) -> bool:
    """Blank in every row to forecast, though mostly filled before, as a column that comes with the target is."""
    cells = distinct(future.raw.columns[future.raw.find(column.name)]).cells
    return bool(np.isnan(values).mean() < 0.5) and all(key_text(cell) is None for cell in cells)


def _counts_periods(values: np.ndarray, periods: np.ndarray) -> bool:
    """As a week's number does. A learner could only memorise it, since every later value is new."""
    return bool(np.ptp(values - periods) == 0)


def _peers(past: Entries, options: ReadOptions) -> tuple[tuple[str, float], ...]:
    each = past.raw.take(np.sort(compacted(past.series)[1]))
    groups = {name: Keys(options.exact_spelling).of(each, [name]).max() + 1 for name in past.key}
    return tuple((name, each.rows / int(count)) for name, count in groups.items() if 1 < count <= each.rows / 2)[:2]


def _with_absences(outline: Outline, found: Gridded, past: Entries, question: Question) -> tuple[Outline, list[str]]:
    panel, noun = found.panel, outline.frequency.noun
    gaps = absences.inner_gaps(found.has_row, is_open(panel, outline))
    meaning, why = absences.meaning_of(panel.values, found.has_row, gaps)
    if question.absent is None and gaps.any() and "small counts" not in why:
        absences.refuse_mixed_frequencies(past, found.has_row, panel.start, outline.frequency)
    meaning, notes = question.absent or meaning, []
    if gaps.any():
        taken_as = "zeros" if meaning == ZERO else "unknown, not zeros"
        told = f"Took {counted(int(gaps.sum()), noun)} without a row to be {taken_as}"
        other = f", since {why}. Otherwise pass --absent {'unknown' if meaning == ZERO else ZERO}"
        notes.append(f"{told}{other * (question.absent is None)}.")
    if outline.closed:
        share = f"{len(outline.closed) / outline.frequency.seasons[-1]:.0%}"
        notes.append(
            f"Took {share} of the {noun}s to be closed, since they hardly ever have a row. They get no forecast."
        )
    if meaning == ZERO and outline.inputs:
        notes.append("Inputs are guessed for the periods without a row, so the backtests may flatter.")
    ends = last_where(found.has_row)[~panel.is_new, -1]
    has_own_ends = meaning != ZERO and np.mean(ends == ends.max()) < (0.25 if outline.clock.is_dated else 0.5)
    notes += ["The series end at different times, so each is forecast from its own end."] * bool(has_own_ends)
    return replace(outline, absent=meaning, has_own_ends=bool(has_own_ends)), notes


def _with_seasons(outline: Outline, panel: Panel, question: Question) -> Outline:
    known, frequency = ~np.isnan(panel.values), outline.frequency
    length = int(np.quantile(panel.origins + 1 - known.argmax(axis=1), 0.8, method="higher"))
    seasons = seasons_of(panel.values, frequency, length) if question.seasons is None else question.seasons
    names: tuple[str, ...] = ()
    if question.holidays:
        if not outline.clock.is_dated:
            raise InputError(f"--holidays needs dates, but {quote(outline.clock.column.name)} holds numbers.")
        names = tuple(sorted(set(holidays_in(question.holidays, panel.times(outline)).values())))
    sizes = np.nansum(np.abs(panel.values), axis=1) / np.maximum(known.sum(axis=1), 1)
    return replace(
        outline,
        seasons=tuple(sorted({each for each in seasons if each > 1})),
        holidays=(question.holidays or "").upper(),
        holiday_names=names,
        has_years=bool(length * frequency.seconds >= LEAST_YEARS * 12 * MONTH),
        has_months=bool(length * frequency.seconds >= 12 * MONTH),
        least_scale=float(f"{np.quantile(sizes[sizes > 0], 0.1):.2g}") if sizes.any() else 1.0,
    )
