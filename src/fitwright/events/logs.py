"""Reading an event log, and deciding which columns to make from it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fitwright.data.columns import inferred, read_as_before
from fitwright.data.describing import COMMON_ROWS, COMMON_SHARE, brief
from fitwright.data.keys import Keys
from fitwright.data.levels import is_harmless
from fitwright.data.raw import RawTable, ReadOptions
from fitwright.data.spelling import counted, listing, quote
from fitwright.data.table import Column, Kind
from fitwright.data.times import DAY
from fitwright.errors import InputError
from fitwright.events.recipe import LogRecipe, Mix, Window
from fitwright.events.timeline import Timeline
from fitwright.problem.screening import named_as_identifier

MOST_WINDOWS, MOST_LEVELS, FEW_LEVELS = 4, 10, 200
MOST_NUMBERS, MOST_MIXES = 20, 10
SAMPLE_ROWS = 200_000
_DATED = [(60.0, "minute"), (600.0, "10 minutes"), (3600.0, "hour"), (21600.0, "6 hours"), (DAY, "day")]
_DATED += [(days * DAY, f"{days} days") for days in (7, 30, 90, 180, 365)]


@dataclass(frozen=True)
class Log:
    """Every array is in the order of the timeline."""

    recipe: LogRecipe
    line: Timeline
    numbers: dict[str, np.ndarray]
    mixes: dict[str, tuple[np.ndarray, list[str]]]  # each event's code, and the level of each code
    notes: tuple[str, ...]


def time_column(
    raw: RawTable, options: ReadOptions, stated: Sequence[str], taken: Sequence[str]
) -> tuple[Column, np.ndarray] | None:
    """The stated one that this table has, or else its only column of dates. None if it has no dates."""
    names = [raw.find(name) for name in stated if raw.has(name)][:1]
    if not names:
        some = raw.take(np.arange(min(raw.rows, 1000)))
        others = inferred(some, options, (name for name in raw.names if name not in taken)).schema.columns
        names = [column.name for column in others if column.has_date]
    if len(names) > 1:
        raise InputError(f"{raw.title} has dates in {listing(names)}. Say when each event happened, with --event-time.")
    if not names:
        return None
    table = inferred(raw, options, names)
    (column,) = table.schema.columns
    if not (column.has_date or column.kind is Kind.NUMBER):
        raise InputError(
            f"--event-time needs dates, or numbers that count time, but {quote(column.name)} of {raw.name} is read "
            f"as {column.describe()}. Choose another column."
        )
    return column, table.values[column.name]


def windows_for(time: Column, times: np.ndarray) -> tuple[Window, ...]:
    """The longest round lengths that are shorter than the log."""
    low, high = np.quantile(times[:: 1 + len(times) // SAMPLE_ROWS], [0.002, 1]) if len(times) else (0, 0)
    if time.kind is Kind.TIME:
        offered = [each for each in _DATED if time.has_clock or each[0] >= DAY]
    else:
        lengths = (digit * 10.0**power for power in range(0 if time.whole else -6, 16) for digit in (1, 3))
        offered = [(length, brief(length)) for length in lengths]
    fitting = [each for each in offered if each[0] < 0.8 * (high - low)] or offered[:1]
    # Over years, a week tells more than yet another long window.
    fitting = [each for each in fitting if each[0] != 180 * DAY or fitting[-1][0] != 365 * DAY]
    return tuple(Window(*each) for each in fitting[-MOST_WINDOWS:])


def recipe_for(
    raw: RawTable,
    options: ReadOptions,
    time: Column,
    times: np.ndarray,
    unused: Sequence[str],
    prefix: str,
    cutoff: Column,
) -> LogRecipe:
    """`raw` and `times` hold only events that some row may see, so that no later one shapes the choice."""
    table = inferred(raw, options, (name for name in raw.names if name not in (*unused, time.name)))
    numbers, mixes = [], []
    for column in table.schema.columns:
        if column.kind is Kind.NUMBER and not (column.whole and named_as_identifier(column.name, False)):
            numbers += [column] * (column.low != column.high)
        elif column.kind is Kind.NUMBER or column.level_count > 1:
            keys = Keys(options.exact_spelling)
            codes = keys.of(raw, [column.name])
            counts, texts = np.bincount(codes[codes >= 0]), keys.texts
            order = sorted(np.flatnonzero(counts >= max(COMMON_ROWS, COMMON_SHARE * raw.rows)), key=texts.__getitem__)
            common = [texts[at] for at in sorted(order, key=lambda at: -counts[at]) if is_harmless(texts[at])]
            levels = common[: 1 if len(texts) == 2 else MOST_LEVELS]
            mixes += [Mix(column.name, tuple(levels), len(texts) <= FEW_LEVELS)] * (len(texts) < 0.9 * raw.rows)
    return LogRecipe(
        raw.name,
        prefix,
        time,
        windows_for(time, times),
        tuple(numbers[:MOST_NUMBERS]),
        tuple(mixes[:MOST_MIXES]),
        DAY * (cutoff.has_clock and not time.has_clock),
    )


def read_log(
    raw: RawTable, options: ReadOptions, recipe: LogRecipe, key: Sequence[str], keys: Keys, is_exact: bool
) -> Log:
    table = read_as_before(raw, options, (recipe.time, *recipe.numbers))
    codes = keys.of(raw, key)
    line, mixes = Timeline.of(codes, table.values[recipe.time.name] + recipe.delay, len(keys)), {}
    for mix in recipe.mixes:
        levels = Keys(is_exact)
        mixes[mix.column] = levels.of(raw, [mix.column])[line.rows], levels.texts
    unplaced = raw.rows - len(line.rows)
    notes = [f"Left out {counted(unplaced, 'event')} of {raw.name} with no key or no time."] * bool(unplaced)
    numbers = {column.name: table.values[column.name][line.rows] for column in recipe.numbers}
    return Log(recipe, line, numbers, mixes, (*raw.notes, *table.notes, *notes))
