"""From the rows of a history, and those to forecast, to a panel."""

from dataclasses import dataclass

import numpy as np

from fitwright.data.cells import Cells, listed
from fitwright.data.columns import gathered, read_as_before
from fitwright.data.coverage import covered
from fitwright.data.keys import Keys, compacted
from fitwright.data.raw import RawTable, ReadOptions
from fitwright.data.spelling import counted, listing, quote
from fitwright.errors import InputError
from fitwright.forecasting.entries import Entries
from fitwright.forecasting.outline import ZERO, Outline
from fitwright.forecasting.panel import Panel
from fitwright.forecasting.past import last_where
from fitwright.forecasting.repeats import combined, repeated

MOST_CELLS = 200_000_000  # of the target and the inputs together


@dataclass(frozen=True)
class Gridded:
    panel: Panel
    has_row: np.ndarray  # shaped like the panel's values
    keys: RawTable  # a row for each series, as it was first spelled
    notes: tuple[str, ...]


def before_future(past: Entries, future: Entries | None, series: int) -> tuple[Entries, list[str]]:
    """No row is known that is as late as one to forecast."""
    if future is None or not future.raw.rows:
        return past, []
    firsts = np.full(series, np.inf)
    np.minimum.at(firsts, future.series, future.times)
    firsts[np.isinf(firsts)] = firsts[np.isfinite(firsts)].max()
    earlier = past.take(np.flatnonzero(past.times < firsts[past.series]))
    if not earlier.raw.rows:
        raise InputError(
            f"{future.subject(0)} is to be forecast for {future.where(0)}, and {past.raw.name} has no row before. "
            "Give rows that come after the history."
        )
    later = past.raw.rows - earlier.raw.rows
    return earlier, [f"Left out {counted(later, 'row')} of history as late as those to forecast."] * bool(later)


def without_strays(past: Entries) -> tuple[Entries, list[str]]:
    """A mistyped year would move the origin, or stretch the history by a century."""
    first, last = covered(past.distinct_times()[0])
    for row in np.flatnonzero(past.times > last)[:1]:
        raise InputError(
            f"{past.subject(row)} has a row at {past.where(row)}, long after all the others, which end at "
            f"{past.clock.words(last)}. "
            "Correct its time, or if the periods between are merely absent, say so with --absent."
        )
    early = np.flatnonzero(past.times < first)
    notes = [
        f"Left out {counted(len(early), 'row')} long before the rest, as at {past.where(row)}." for row in early[:1]
    ]
    return past.take(np.flatnonzero(past.times >= first)), notes


def gridded(past: Entries, future: Entries | None, series: int, outline: Outline, options: ReadOptions) -> Gridded:
    """Periods without a row are still gaps. The grid has room for the horizon, and for every row to forecast."""
    table = read_as_before(past.raw, options, (outline.target, *outline.inputs))
    truth, notes = table.values[outline.target.name], list(table.notes)
    if np.isnan(truth).all():
        raise InputError(f"{past.raw.title} has no value of {quote(outline.target.name)} to forecast from.")
    start, end = int(past.at.min()), int(past.at[~np.isnan(truth)].max())
    if future is not None and outline.absent == ZERO:
        # A few sparse series do not show where the history ends, as a silence that they often keep may follow.
        silence = np.diff(np.unique(past.at)).max(initial=1) - 1
        end = int(future.at.min() - 1) if 0 < future.at.min() - 1 - end <= 3 * silence else end
    origins = np.full(series, end)
    if future is not None:
        for row in np.flatnonzero(future.at <= start)[:1]:
            raise InputError(f"{future.subject(row)} is to be forecast for {future.where(row)}, before any history.")
        np.minimum.at(origins, future.series, future.at - 1)
    start, trimmed = _start(start, end, series, outline)
    width = end - start + 1 + outline.horizon
    rows = np.flatnonzero((past.at >= start) & (past.at <= origins[past.series]))
    shown = past.take(rows)
    columns = {name: values if len(rows) == len(values) else values[rows] for name, values in table.values.items()}

    cells = shown.series.astype(np.int64) * width + (shown.at - start)
    has_row, grids = np.zeros((series, width), bool), {}
    has_row.flat[cells] = True
    for name, values in columns.items():
        grids[name] = np.full((series, width), np.nan, np.float64 if name == outline.target.name else np.float32)
        grids[name].reshape(-1)[cells] = values
    values = grids.pop(outline.target.name)
    if len(twins := repeated(cells, series * width)):
        shared, joined, told = combined(
            shown, cells, twins, columns, outline.target.name, outline.frequency, outline.combine
        )
        values.flat[shared], notes = joined, notes + told

    is_new = np.isnan(values).all(axis=1)
    if outline.has_own_ends and future is None:
        origins = np.where(is_new, origins, start + last_where(~np.isnan(values))[:, -1])
    keys, attributes = _of_series(past, future, series, outline, options)
    groups = (compacted(Keys(outline.is_exact).of(keys, [name]) + 1)[0] for name, _ in outline.peers)
    panel = Panel(values, start, (origins - start).clip(0), tuple(grids.values()), attributes, tuple(groups), is_new)
    return Gridded(panel, has_row, keys, (*notes, *trimmed))


def _start(start: int, end: int, series: int, outline: Outline) -> tuple[int, list[str]]:
    room = MOST_CELLS // (series * (1 + len(outline.inputs))) - outline.horizon
    if end - start < room:
        return start, []
    if room < 3 * outline.horizon:
        raise InputError(
            f"{series:,} series with a horizon of {outline.horizon:,} are past the limit of {MOST_CELLS:,} cells. "
            "Check --key, or forecast them in parts."
        )
    return end - room + 1, [f"Used the latest {room:,} periods, to keep within {MOST_CELLS:,} cells."]


def _of_series(
    past: Entries, future: Entries | None, series: int, outline: Outline, options: ReadOptions
) -> tuple[RawTable, np.ndarray]:
    """Each series' key, and its attributes as its history has them, or else as its future does."""
    attributes, parts = np.full((series, len(outline.attributes)), np.nan), []
    is_found = np.zeros(series, bool)
    for entries in filter(None, (past, future)):
        firsts = compacted(entries.series)[1]
        firsts = np.sort(firsts[~is_found[entries.series[firsts]]])
        whose, raw = entries.series[firsts], entries.raw.take(firsts)
        is_found[whose] = True
        parts.append((whose, raw))
        for at, column in enumerate(outline.attributes):
            if raw.rows and (raw.has(column.name) or entries is past):
                attributes[whose, at] = read_as_before(raw, options, [column]).values[column.name]
    places = np.full(series, -1)
    places[np.concatenate([whose for whose, _ in parts])] = np.arange(is_found.sum())
    tables = [raw for _, raw in parts if raw.rows]
    keys = {name: gathered(_stacked([raw.columns[raw.find(name)] for raw in tables]), places) for name in outline.key}
    return RawTable(past.raw.name, keys, series), attributes


def _stacked(parts: list[Cells]) -> Cells:
    return parts[0] if len(parts) == 1 else [cell for part in parts for cell in listed(part)]


def is_open(panel: Panel, outline: Outline) -> np.ndarray:
    """For each column."""
    periods = panel.start + np.arange(panel.values.shape[1])
    return ~np.isin(periods % max(outline.frequency.seasons, default=1), outline.closed)


def completed(
    found: Gridded, future: Entries | None, outline: Outline, options: ReadOptions
) -> tuple[Panel, list[str]]:
    """With zeros where absence means that, and with the inputs of the rows to forecast."""
    panel, notes = found.panel, list[str]()
    if outline.absent == ZERO:
        is_zero = np.logical_or.accumulate(found.has_row, axis=1) & ~found.has_row & is_open(panel, outline)
        is_zero &= np.arange(panel.values.shape[1]) <= panel.origins[:, None]
        panel.values[is_zero] = 0
        for grid, column in zip(panel.inputs, outline.inputs, strict=True):
            _fill(grid, found.has_row, is_zero, not column.levels and not (column.whole and column.high == 1))
    if future is None or not future.raw.rows:
        return panel, notes
    steps = future.at - panel.start - panel.origins[future.series]
    for row in np.flatnonzero(steps > outline.horizon)[:1]:
        raise InputError(
            f"{future.subject(row)} is to be forecast for {future.where(row)}, which is {steps[row]:,} "
            f"{outline.frequency.noun}s after the history, and the horizon is {outline.horizon:,}. "
            "Give newer history, or fit with a longer --horizon."
        )
    if absent := [column.name for column in outline.inputs if not future.raw.has(column.name)]:
        raise InputError(
            f"{future.raw.title} lacks {listing(absent, most=50)}, which the model needs in advance for every row to "
            f"forecast. {future.subject(0)} is the first, at {future.clock.words(future.times[0])}. "
            "Add what is lacking, with empty cells where the value is unknown."
        )
    table = read_as_before(future.raw, options, outline.inputs)
    for grid, (name, values) in zip(panel.inputs, table.values.items(), strict=True):
        if np.isnan(values).all() and np.isnan(grid[found.has_row][:100_000]).mean() < 0.5:
            raise InputError(
                f"{quote(name)} is blank in every row to forecast, and the model needs it in advance. Fill it in."
            )
    for grid, (name, values) in zip(panel.inputs, table.values.items(), strict=True):
        grid[future.series, future.at - panel.start] = values
        kept = grid[future.series, future.at - panel.start]
        for row in np.flatnonzero((kept != values.astype(np.float32)) & ~(np.isnan(kept) & np.isnan(values)))[:1]:
            raise InputError(
                f"{future.subject(row)} has two values of {quote(name)} for {future.where(row)}. Keep one: "
                "to try another, forecast again."
            )
    return panel, [*table.notes]


def _fill(grid: np.ndarray, has_row: np.ndarray, wanted: np.ndarray, is_amount: bool) -> None:
    """Left blank, an input would tell a learner that nothing was sold, and no future row is blank in that way."""
    marked = np.where(has_row, np.nan_to_num(grid, nan=-np.inf), np.nan)
    low, high = np.fmin.reduce(marked, axis=0), np.fmax.reduce(marked, axis=0)
    if is_amount:
        filled = np.take_along_axis(grid, last_where(has_row).clip(0), axis=1)
    else:
        values, counts = np.unique(marked[has_row][:: 1 + has_row.size // 1_000_000], return_counts=True)
        filled = np.broadcast_to(values[counts.argmax()], grid.shape)
    if not (low < high).any():  # the same for all series, as a holiday is
        filled = np.where(np.isnan(low), filled, low)
    grid[wanted] = np.where(np.isinf(filled[wanted]), np.nan, filled[wanted])
