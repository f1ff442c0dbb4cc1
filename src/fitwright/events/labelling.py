"""Labelled rows from a log alone: each key at several cut-offs, with what it did in the horizon that followed."""

from dataclasses import dataclass

import numpy as np

from fitwright.data.cells import Cells
from fitwright.data.coverage import covered
from fitwright.data.describing import brief, measure
from fitwright.data.spelling import quote
from fitwright.data.table import Column, Kind
from fitwright.data.times import DAY
from fitwright.errors import InputError
from fitwright.events.timeline import Timeline
from fitwright.problem.joining import ANY_EVENT, COUNT, NO_EVENT, Joining
from fitwright.problem.validation import parse_length

MOST_CUTOFFS, FEWEST_FORWARD = 12, 3
ENOUGH_ROWS = 1_000_000


@dataclass(frozen=True)
class Horizon:
    length: float
    words: str

    @classmethod
    def of(cls, text: str, time: Column) -> Horizon:
        length, is_dated = parse_length(text if text[:1].isdigit() else f"1 {text}"), time.kind is Kind.TIME
        if not length or not length[0] or (length[1] and not is_dated):
            wanted = "a length such as 90d or 12 weeks" if is_dated else "a plain number, as the log's times are"
            raise InputError(f"--horizon must be {wanted}, not {quote(text)}.")
        if not is_dated:
            return cls(length[0], brief(length[0]))
        seconds = length[0] * (length[1] or DAY)
        if seconds < 2 * DAY and time.has_clock:
            return cls(seconds, f"{brief(seconds / 3600)} hours")
        days = max(round(seconds / DAY), 1)
        return cls(days * DAY, f"{days} days" if days > 1 else "day")


def cutoffs_for(time: Column, times: np.ndarray, horizon: Horizon, keys: int) -> np.ndarray:
    """Oldest first. The log covers the whole horizon after each, and some history before."""
    start, end = covered(times)
    last = end - horizon.length
    if time.has_clock and horizon.length % DAY == 0:
        last = np.floor(last / DAY) * DAY
    room = last - start - min(horizon.length, (last - start) / 2)
    if last - start < 0.25 * horizon.length:
        raise InputError(
            f"The log runs from {measure(time, start)} to {measure(time, end)}, which leaves too little history before "
            f"a whole horizon of {horizon.words}. Give a shorter --horizon, or a longer log."
        )
    if room < horizon.length:
        return np.array([last])
    count = int(np.clip(min(room / horizon.length + 1, ENOUGH_ROWS / keys), FEWEST_FORWARD, MOST_CUTOFFS))
    strides = np.arange(count - 1, -1, -1) * (1 if room >= 2 * horizon.length else 0.5) * horizon.length
    grain = DAY if time.kind is Kind.TIME and horizon.length >= 2 * DAY else 1 if time.whole else 0
    return np.unique(last - (np.ceil(strides / grain) * grain if grain else strides))


def rows_at(line: Timeline, cutoffs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The key and the cut-off of each row. A key has one once it has had an event."""
    known = np.flatnonzero(np.diff(line.starts))
    known = known[np.argsort(line.rows[line.starts[known]])]
    which, keys = np.nonzero(line.times[line.starts[known]] <= cutoffs[:, None])
    return known[keys], cutoffs[which]


def label_name(joining: Joining, horizon: Horizon) -> str:
    return f"{joining.summed or joining.outcome} in the next {horizon.words}"


def labels(
    joining: Joining, line: Timeline, amounts: np.ndarray | None, keys: np.ndarray, cutoffs: np.ndarray, length: float
) -> Cells:
    """From the events after each cut-off, up to the end of its horizon."""
    before, after = line.until(keys, cutoffs), line.until(keys, cutoffs + length)
    counts = after.counts - before.counts
    if joining.outcome in (NO_EVENT, ANY_EVENT):
        return (counts == 0) == (joining.outcome == NO_EVENT)
    if joining.outcome == COUNT or amounts is None:
        return counts
    sums = line.sums(amounts[line.rows])
    return (after.last(sums, 0) - before.last(sums, 0)).round(9)
