"""The grid of periods that a series' times lie on, and the seasons that go with it."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from fitwright.data.describing import brief
from fitwright.data.spelling import quote
from fitwright.data.times import DAY
from fitwright.errors import InputError
from fitwright.problem.validation import parse_length

EVERY_DAY, WORKING_DAYS = "1111111", "1111100"
MONTH_END = 31
HOUR, WEEK, MONTH = 3600.0, 7 * DAY, 2629746.0
MONDAY = 4  # the first, in days since 1970
ONE_DAY, ONE_MONTH = np.timedelta64(1, "D"), np.timedelta64(1, "M")
SLACK = 0.2  # of a step, by which a time may be early or late
_NAMED = {"hourly": "1h", "daily": "1d", "weekly": "1w", "monthly": "1mo", "quarterly": "3mo", "quarter": "3mo"}
_NAMED |= {"yearly": "1y", "annual": "1y"}
_WORDS = {("second", HOUR): "hour", ("second", 60): "minute", ("day", 1): "day", ("day", 7): "week"}
_WORDS |= {("month", 1): "month", ("month", 3): "quarter", ("month", 12): "year"}


@dataclass(frozen=True)
class Frequency:
    unit: Literal["number", "second", "day", "month"]
    step: float
    phase: float = 0.0  # the start of period 0, in the unit
    weekdays: str = EVERY_DAY  # from Monday, those that count
    day_of_month: int = 1
    clock: float | None = None  # the time of day of every row, give or take a change of the clocks
    is_stated: bool = False  # a period then takes every time from its start to the next one's

    def __post_init__(self) -> None:
        if not (0 < self.step < math.inf and len(self.weekdays) == 7 and "1" in self.weekdays):
            raise ValueError("its frequency is impossible")

    def periods(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The period of each time, and whether it lies between two."""
        places, is_off = times, np.zeros(len(times), bool)
        if self.unit in ("day", "month"):
            days = _days(times, self.clock).astype("M8[D]")
            places = days.astype("M8[M]" if self.unit == "month" else "M8[D]").astype(np.int64)
            if self.weekdays != EVERY_DAY:
                places = np.busday_count(np.datetime64(0, "D"), days, self.weekdays)
                is_off = ~np.is_busday(days, self.weekdays)
        exact = (places - self.phase) / self.step
        if self.is_stated:
            return np.floor(exact + 1e-9).astype(np.int64), is_off
        periods = np.rint(exact)
        # A week's figure may be dated a day or two early for a holiday.
        is_off |= np.abs(exact - periods) > (0.3 if self.unit == "day" else SLACK)
        if self.unit == "month":
            is_off |= np.abs(times - self.times(periods)) > 5 * DAY
        return periods.astype(np.int64), is_off

    def times(self, periods: np.ndarray) -> np.ndarray:
        places = self.phase + self.step * periods
        if self.unit in ("number", "second"):
            return places
        whole = places.astype(np.int64)
        if self.unit == "month":
            months = whole.astype("M8[M]")
            days = np.minimum(
                months.astype("M8[D]") + (self.day_of_month - 1) * ONE_DAY,
                (months + ONE_MONTH).astype("M8[D]") - ONE_DAY,
            )
        else:
            days = np.busday_offset(np.datetime64(0, "D"), whole, "forward", self.weekdays)
        return days.astype(np.int64) * DAY + (self.clock or 0.0)

    @property
    def seconds(self) -> float:
        """Of a period, roughly. 0 if times are only numbers."""
        return self.step * {"number": 0, "second": 1, "day": DAY, "month": MONTH}[self.unit]

    @property
    def seasons(self) -> tuple[int, ...]:
        """Those of the calendar, shortest first."""
        week = self.weekdays.count("1")
        cycles = {"number": (), "second": (HOUR, DAY, WEEK), "day": (week, 52 * week), "month": (12,)}[self.unit]
        lengths = (cycle / self.step for cycle in cycles)
        return tuple(int(each) for each in lengths if 2 <= each <= 2016 and each % 1 == 0)[-2:]

    @property
    def noun(self) -> str:
        """What one period is called."""
        if self.weekdays != EVERY_DAY:
            return "business day"
        return _WORDS.get((self.unit, self.step), "period")

    @property
    def words(self) -> str:
        if self.noun != "period":
            return f"every {self.noun}"
        count, unit = (
            (self.step / 60, "minute") if self.unit == "second" and self.step >= 60 else (self.step, self.unit)
        )
        return f"in steps of {brief(count)}" if unit == "number" else f"every {brief(count)} {unit}s"


def stated_frequency(text: str, is_dated: bool, option: str = "--frequency") -> Frequency:
    """Weeks begin on Monday."""
    plain = text.strip().lower().replace("_", " ")
    if is_dated and plain.removesuffix("s") in ("business day", "business", "weekday"):
        return Frequency("day", 1, weekdays=WORKING_DAYS, is_stated=True)
    length = parse_length(_NAMED.get(plain, plain if plain[:1].isdigit() else f"1{plain}"))
    if not length or not length[0] or bool(length[1]) != is_dated or (length[1] >= DAY and length[0] % 1):
        wanted = "hour, day, business day, week, month, quarter, year or a length such as 15min"
        raise InputError(f"{option} is {wanted if is_dated else 'a number, as the times are'}, not {quote(text)}.")
    count, unit = length
    if not is_dated or unit < DAY:
        return Frequency("second" if is_dated else "number", count * (unit or 1), is_stated=True)
    if unit >= MONTH:
        return Frequency("month", round(count * unit / MONTH), is_stated=True)
    return Frequency("day", count * unit / DAY, MONDAY % (count * unit / DAY), is_stated=True)


def inferred_frequency(times: np.ndarray, counts: np.ndarray, is_dated: bool) -> Frequency:
    """From the different times, in order, and how many rows have each."""
    gaps = np.diff(times)
    if not is_dated or (np.quantile(gaps[gaps > 0], 0.6) < 0.8 * DAY and not _is_daily(times)):
        step = _usual_gap(gaps, is_dated)
        return Frequency("second" if is_dated else "number", step, _commonest((times % step).round(9), counts) % step)
    clock: float | None = _commonest(times % DAY, counts)
    if (np.abs((times - clock + DAY / 2) % DAY - DAY / 2) > HOUR).any():
        clock = None
    days = _days(times, clock)
    return replace(_monthly(days, counts) or _by_days(days, counts), clock=clock)


def _is_daily(times: np.ndarray) -> bool:
    """As when each series is stamped with its own midnight, or with the moment of its reading."""
    return len(np.unique(times % DAY)) <= 3 and np.ptp(times % DAY) <= HOUR and np.ptp(times) > 3 * DAY


def _days(times: np.ndarray, clock: float | None) -> np.ndarray:
    return (np.floor(times / DAY) if clock is None else np.rint((times - clock) / DAY)).astype(np.int64)


def _commonest(values: np.ndarray, counts: np.ndarray) -> float:
    different, codes = np.unique(values, return_inverse=True)
    return float(different[np.bincount(codes, counts).argmax()])


def _usual_gap(gaps: np.ndarray, is_dated: bool) -> float:
    gaps = np.array([float(f"{each:.6g}") for each in gaps[-5000:]])
    step = _commonest(gaps, np.ones(len(gaps)))
    if is_dated and np.mean(gaps == step) < 0.5:  # readings that come a little early or late
        usual = np.array(
            [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, *(HOUR * np.array([1, 2, 3, 4, 6, 8, 12]))]
        )
        return float(usual[np.abs(np.log(usual / np.quantile(gaps, 0.3))).argmin()])
    return float(gaps.min()) if not (gaps % gaps.min()).any() and np.mean(gaps == gaps.min()) > 0.1 else step


def _monthly(days: np.ndarray, counts: np.ndarray) -> Frequency | None:
    dates = days.astype("M8[D]")
    months = dates.astype("M8[M]")
    of_month = (dates - months).astype(np.int64) + 1
    to_end = ((months + ONE_MONTH).astype("M8[D]") - dates).astype(np.int64)
    day = MONTH_END if counts @ (to_end <= 4) > 0.8 * counts.sum() else int(_commonest(of_month, counts))
    is_near = to_end <= 4 if day == MONTH_END else np.abs(of_month - day) <= 3
    numbers = np.unique(months[is_near].astype(np.int64))
    is_weeks = len(days) > 3 and not (np.diff(days) % 7).any()
    if counts @ is_near < 0.8 * counts.sum() or len(numbers) < 2 or is_weeks or len(numbers) < 0.5 * is_near.sum():
        return None
    step = int(np.gcd.reduce(np.diff(numbers)))
    return Frequency("month", step, numbers[0] % step, day_of_month=day)


def _by_days(days: np.ndarray, counts: np.ndarray) -> Frequency:
    weekday, different = (days - MONDAY) % 7, np.unique(days)
    dates = different.astype("M8[D]")
    if len(dates) >= 12 and len(np.unique(np.minimum((dates - dates.astype("M8[M]")).astype(int), 27))) <= 3:
        raise InputError(
            f"The rows come on a few fixed days of each month, such as {dates[-2]} and {dates[-1]}, "
            "which are not evenly "
            "spaced. Gather them with --frequency month and --combine, or number the periods and pass that as --time."
        )
    by_weekday = np.bincount(weekday, counts, 7)
    usual = days[weekday == by_weekday.argmax()]
    if by_weekday.max() > 0.8 * counts.sum() and len(np.unique(usual)) > 1:
        step = int(np.gcd.reduce(np.diff(np.unique(usual))))
        return Frequency("day", step, usual[0] % step)
    if (step := int(np.gcd.reduce(np.diff(different))) if len(different) > 1 else 1) > 1:
        return Frequency("day", step, different[0] % step)
    weeks, is_open = (np.ptp(days) + 1) / 7, by_weekday > 0
    # A weekday that is always absent is closed, unless so many days are absent that it may be chance.
    is_regular = weeks >= 2.5 and len(different) > 0.75 * weeks * is_open.sum()
    return Frequency("day", 1, weekdays="".join(map(str, is_open.astype(int))) if is_regular else EVERY_DAY)
