"""Columns from the calendar, and from a country's holidays."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from fitwright.data.spelling import quote
from fitwright.data.times import DAY
from fitwright.errors import InputError
from fitwright.features.encoding import calendar_part
from fitwright.forecasting.frequency import MONTH_END, ONE_MONTH, WEEK
from fitwright.forecasting.outline import Outline

NEAR_DAYS = 14
LEAST_YEARS = 3  # of history. With fewer, a learner uses the time of year to memorise single weeks


def calendar_columns(times: np.ndarray, start: int, outline: Outline) -> Iterator[tuple[str, np.ndarray, int]]:
    """For each period: a name, the values, and how many levels they have."""
    seconds, periods = outline.frequency.seconds, start + np.arange(len(times))
    for season in outline.seasons:
        if season not in outline.frequency.seasons or outline.frequency.unit in ("month", "second"):
            yield f"place in season of {season}", (periods % season).astype(np.float64), season * (season <= 24)
    if not seconds:
        return
    if seconds < WEEK:
        yield "weekday", calendar_part(times, "weekday"), 7
    if seconds < WEEK and outline.has_months:
        yield "day of month", calendar_part(times, "day_of_month"), 0
    if outline.has_years and seconds < 4 * WEEK:
        dates = (times // DAY).astype(np.int64).astype("M8[D]")
        yield "day of year", 31 * calendar_part(times, "month") + calendar_part(times, "day_of_month"), 0
        yield (
            "days to the new year",
            ((dates.astype("M8[Y]") + np.timedelta64(1, "Y")).astype("M8[D]") - dates).astype(np.float64),
            0,
        )
        yield "time of year", calendar_part(times, "season"), 0
        yield "time of year, a quarter on", calendar_part(times, "season_ahead"), 0
    if outline.holidays:
        yield from _holiday_columns(times // DAY, outline)


def holidays_in(place: str, times: np.ndarray) -> dict[int, str]:
    """By days since 1970, from a year before these times to a year after."""
    years = np.array([times.min(), times.max()]).astype("M8[s]").astype("M8[Y]").astype(int) + 1970
    country, _, region = place.strip().partition("-")
    try:
        wanted = range(max(years[0] - 1, 1900), years[1] + 2)
        named = country.upper() if len(country) <= 3 else country.title().replace(" ", "")
        found = _library().country_holidays(named, region.upper() or None, wanted, language="en_US")
    except NotImplementedError:
        raise InputError(
            f"--holidays {quote(place)} is not known. Give a country's ISO code, such as US or DE, or one with its "
            "region, such as DE-BY."
        ) from None
    days = np.array(list(found), "M8[D]").astype(np.int64).tolist()
    return {day: re.split(r";| \(", name)[0] for day, name in sorted(zip(days, found.values(), strict=True))}


def _library() -> Any:
    try:
        import holidays
    except ImportError:
        raise InputError('Holidays need their library: pip install "fitwright[holidays]"') from None
    return holidays


def _holiday_columns(days: np.ndarray, outline: Outline) -> Iterator[tuple[str, np.ndarray, int]]:
    found, names = holidays_in(outline.holidays, days * DAY), outline.holiday_names
    dates = np.array([-1e9, *found, 1e9])
    codes = np.array([0, *(names.index(name) + 1 if name in names else 0 for name in found.values()), 0])
    ends = days + max(outline.frequency.seconds // DAY, 1)
    if outline.frequency.unit == "month":  # whichever day of its first or last month a period is dated
        months, step = days.astype(np.int64).astype("M8[D]").astype("M8[M]"), int(outline.frequency.step)
        months -= (step - 1) * (outline.frequency.day_of_month == MONTH_END) * ONE_MONTH
        days, ends = (each.astype("M8[D]").astype(np.float64) for each in (months, months + step * ONE_MONTH))
    first, stop = np.searchsorted(dates, days), np.searchsorted(dates, ends)
    until, since = dates[stop] - ends + 1, days - dates[first - 1]
    yield "holidays", (stop - first).astype(np.float64), 0
    yield "holiday", np.where(stop > first, codes[first], 0).astype(np.float64), len(names) + 1
    yield "days to the next holiday", np.minimum(until, NEAR_DAYS), 0
    yield "days since the last holiday", np.minimum(since, NEAR_DAYS), 0
    nearest = np.where(until <= since, codes[stop], codes[first - 1]) * (np.minimum(until, since) <= NEAR_DAYS / 2)
    yield "nearest holiday", nearest.astype(np.float64), len(names) + 1
