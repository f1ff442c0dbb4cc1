"""What it means that a series has no row for a period."""

import numpy as np

from fitwright.errors import InputError
from fitwright.forecasting.entries import Entries
from fitwright.forecasting.frequency import WEEK, Frequency
from fitwright.forecasting.outline import UNKNOWN, ZERO

SMALL_COUNT, SMALL_SHARE, SPARSE = 3, 0.1, 0.3
SELDOM = 0.15
LONG_RUN = 8  # of equal gaps, which chance would hardly give


def closed_phases(periods: np.ndarray, frequency: Frequency) -> tuple[int, ...]:
    """Of the longest season: the periods of each day or week that hardly ever have a row, as at night in a shop."""
    periods = np.unique(periods)
    for season in (each for each in frequency.seasons[::-1] if each * frequency.seconds <= 1.01 * WEEK):
        cycles = (np.ptp(periods) + 1) / season
        shares = np.bincount(periods % season, minlength=season) / cycles
        is_closed = shares < SELDOM
        is_chance = (
            season * max(1 - shares[~is_closed].mean(), 0) ** (0.8 * cycles) > 0.01 if not is_closed.all() else True
        )
        if cycles >= 2.5 and not is_chance:
            return tuple(np.flatnonzero(np.tile(is_closed, frequency.seasons[-1] // season)).tolist())
    return ()


def inner_gaps(has_row: np.ndarray, is_open: np.ndarray) -> np.ndarray:
    """Between each series' first row and its last."""
    since_first = np.logical_or.accumulate(has_row, axis=1)
    return since_first & np.logical_or.accumulate(has_row[:, ::-1], axis=1)[:, ::-1] & ~has_row & is_open


def meaning_of(values: np.ndarray, has_row: np.ndarray, gaps: np.ndarray) -> tuple[str, str]:
    """And why. A record of sales has no row where nothing was sold, and so holds no zero."""
    if not gaps.any():
        return UNKNOWN, ""
    if np.count_nonzero(values == 0) > 0.01 * np.count_nonzero(gaps):
        return UNKNOWN, "zeros are written out elsewhere"
    if np.count_nonzero(values < 0) > 0.1 * np.count_nonzero(has_row):
        return UNKNOWN, "many values are negative"
    lacking, rows = gaps.sum(axis=1), np.maximum(has_row.sum(axis=1), 1)
    small = ((values <= SMALL_COUNT) & (values % 1 == 0)).sum(axis=1) / rows
    if lacking @ small >= SMALL_SHARE * lacking.sum():
        return ZERO, "the series that lack them have small counts and never a zero"
    if lacking.sum() > SPARSE * (lacking.sum() + rows.sum()):
        return ZERO, "so many are absent, and no value is ever zero"
    return UNKNOWN, "they are few, and the values around them are far from zero"


def refuse_mixed_frequencies(entries: Entries, has_row: np.ndarray, start: int, frequency: Frequency) -> None:
    """A series, or a stretch of one, that keeps a slower beat than the rest."""
    series, periods = np.nonzero(has_row)
    gaps = np.where(np.diff(series) == 0, np.diff(periods), 0)
    if frequency.unit != "month" and frequency.seconds:  # months differ in length
        month = 30.44 * 86400 / frequency.seconds * frequency.weekdays.count("1") / 7
        gaps = np.where((month > 4) & (np.abs(gaps - month) <= max(0.09 * month, 0.7)), -round(month), gaps)
    begins = np.flatnonzero(np.diff(gaps, prepend=0))
    lengths, beats = np.diff(begins, append=len(gaps)), np.abs(gaps[begins])
    rows = has_row.sum(axis=1)[series[begins]]
    # Where rows are absent at random, a run of short gaps turns up sooner or later.
    by_chance = np.bincount(beats, lengths)[beats] / max(len(gaps), 1) * (beats < 4)
    is_slow = (beats > 1) & ((lengths >= LONG_RUN) | ((lengths >= 4) & (lengths == rows - 1)))
    is_whole = lengths == rows - 1
    for run in np.flatnonzero(is_slow & (is_whole | (len(gaps) * by_chance**lengths < 0.01)))[:1]:
        at = begins[run]
        row = np.flatnonzero((entries.series == series[at]) & (entries.at == start + periods[at]))[0]
        beat = "month" if gaps[at] < 0 else f"{beats[run]} {frequency.noun}s"
        raise InputError(
            f"{entries.subject(row)} has a row every {beat} from {entries.where(row)}, while other rows come "
            f"{frequency.words}. Forecast them apart, or bring all to one --frequency with --combine. "
            "If the periods between are merely absent, say so with --absent zero or --absent unknown."
        )
