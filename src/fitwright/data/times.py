"""Dates and times as people write them, as seconds since 1970 UTC or since midnight."""

import datetime as dt
import math
import re
from typing import NamedTuple

import numpy as np
import polars as pl

from fitwright.data.spelling import fold

DAY = 86400.0
_EPOCH = dt.datetime(1970, 1, 1)
_EPOCH_UTC = _EPOCH.replace(tzinfo=dt.UTC)
_CENTURY_PIVOT = 50
_LONGEST = 64

# English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTH_NAMES = (
    "january januar jänner janvier enero gennaio janeiro januari",
    "february februar février fevrier febrero febbraio fevereiro februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre decembre diciembre dicembre dezembro",
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, 5, None)
    if name[:length] != "jui"
}
_ZONE_HOURS = {"": 0, "z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9} | {
    "est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7,
}  # fmt: skip

_CLOCK = re.compile(
    r"(?:^|,? (?:at )?|(?<=\d)t)(\d\d?):([0-5]\d)(?::([0-5]\d)(?:[.,](\d{1,9}))?)? ?(?:([ap])\.?m\.?)?"
    r" ?([a-z]{1,4})? ?(?:([-+])([01]?\d)(?::?([0-5]\d))?)?$"
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]? ")
_NUMERIC = re.compile(r"(\d{4}|\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d?)\.?")
_WITH_SIGNS = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]")
_YEAR_MONTH = re.compile(r"((?:19|20)\d\d)[-/](\d\d)|(\d\d?)/((?:19|20)\d\d)")
_WORDS = re.compile(r"(\d{1,4})(?:st|nd|rd|th|er)?|\b(?:of|de)\b|([^\W\d_]+)|[-/., ]|(.)")
_ISO = (
    r"^[12][0-9]{3}-[0-9]{2}-[0-9]{2}(?:[ T](?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\.[0-9]{1,6})?"
    r"(?:Z|[+-][01][0-9]:[0-5][0-9])?)?$"
)


class Moment(NamedTuple):
    """What a text means under each date order, NaN where it cannot be read that way."""

    dmy: float
    mdy: float
    ymd: float
    has_date: bool = True
    mark: str = ""  # what stands between the parts of a date whose order matters

    def readings(self) -> dict[str, float]:
        every = {"dmy": self.dmy, "mdy": self.mdy, "ymd": self.ymd}
        return {order: value for order, value in every.items() if value == value}

    def likely(self) -> dict[str, float]:
        """The readings, less a short year in front unless dashes suggest it or nothing else fits."""
        readings = self.readings()
        if self.mark != "-" and len(readings) > 1:
            readings.pop("ymd", None)
        return readings


def _certain(seconds: float, has_date: bool = True) -> Moment:
    return Moment(seconds, seconds, seconds, has_date)


def typed_seconds(cell: dt.date | dt.time) -> float:
    if isinstance(cell, dt.time):
        return cell.hour * 3600 + cell.minute * 60 + cell.second + cell.microsecond / 1e6
    if not isinstance(cell, dt.datetime):
        return (cell - _EPOCH.date()).days * DAY
    if type(cell) is not dt.datetime:  # pandas counts nanoseconds, within narrower years
        cell = dt.datetime.combine(cell.date(), cell.timetz())
    return (cell - (_EPOCH if cell.utcoffset() is None else _EPOCH_UTC)).total_seconds()


def parse_time(text: str) -> Moment | None:
    if len(text) > _LONGEST:
        return None
    if len(text) >= 10 and text[4] == text[7] == "-" and text[10:11] in "T ":
        try:
            return _certain(typed_seconds(dt.datetime.fromisoformat(text)))
        except ValueError:
            pass
    text, seconds = fold(text), 0.0
    if clock := _CLOCK.search(text):
        text, seconds = text[: clock.start()], _clock_seconds(*clock.groups(""))
        if not text:
            return _certain(seconds % DAY, has_date=False) if seconds == seconds else None
    moment = _parse_date(_WEEKDAY.sub("", text))
    if moment is None:
        return None
    moment = Moment(moment.dmy + seconds, moment.mdy + seconds, moment.ymd + seconds, True, moment.mark)
    return moment if moment.readings() else None


def _clock_seconds(*parts: str) -> float:
    hours, minutes, seconds, fraction, half, zone, sign, zone_hours, zone_minutes = parts
    hour = int(hours)
    if hour > (12 if half else 23) or zone not in _ZONE_HOURS:
        return math.nan
    if half:
        hour = hour % 12 + 12 * (half == "p")
    offset = (int(zone_hours or 0) * 60 + int(zone_minutes or 0)) * (-1 if sign == "-" else 1)
    minute = (hour - _ZONE_HOURS[zone]) * 60 + int(minutes) - offset
    return minute * 60 + float(f"{seconds or 0}.{fraction[:6]}")


def _parse_date(text: str) -> Moment | None:
    if numeric := _NUMERIC.fullmatch(text):
        first, mark, second, third = numeric.groups()
        if len(first) < 4:
            readings = _midnight(third, second, first), _midnight(third, first, second)
            return Moment(*readings, _midnight(first, second, third), mark=mark)
        parts: tuple[str, ...] | None = first, second, third
    elif signed := _WITH_SIGNS.fullmatch(text):
        parts = signed.groups()
    elif month := _YEAR_MONTH.fullmatch(text):
        parts = month[1] or month[4], month[2] or month[3], "1"
    else:
        parts = _named_month(text)
    return None if parts is None else _certain(_midnight(*parts))


def _named_month(text: str) -> tuple[str, str, str] | None:
    """Year, month and day from "3 March 2024", "Mar 3rd, 2024", "03-Mar-24" or "March 2024"."""
    pieces = _WORDS.findall(text)
    numbers = [number for number, _, _ in pieces if number]
    words = [word or other for _, word, other in pieces if word or other]
    if len(words) != 1 or words[0] not in _MONTHS:
        return None
    if len(numbers) == 1 and len(numbers[0]) == 4:
        numbers.append("1")
    if len(numbers) != 2:
        return None
    year, day = numbers if len(numbers[0]) == 4 else numbers[::-1]
    return year, str(_MONTHS[words[0]]), day


def _midnight(year: str, month: str, day: str) -> float:
    if len(year) not in (2, 4) or len(day) > 2:
        return math.nan
    century = 0 if len(year) == 4 else 2000 if int(year) < _CENTURY_PIVOT else 1900
    try:
        return typed_seconds(dt.date(century + int(year), int(month), int(day)))
    except ValueError:
        return math.nan


def cast_times(text: pl.Series) -> np.ndarray:
    """The cells in the usual ISO 8601 forms, all at once; NaN for the rest."""
    seconds = np.full(len(text), np.nan)
    is_left = text.str.contains(_ISO).fill_null(False).to_numpy(writable=True)
    clocks = [f"{gap}%H:%M:%S%.f{zone}" for gap in " T" for zone in ("", "Z", "%:z")]
    for clock in ("", *clocks):
        if not is_left.any():
            break
        rows = np.flatnonzero(is_left)
        left = text if len(rows) == len(text) else text.gather(rows)
        # Trying a format costs as much as using it, so try only those that a few cells fit.
        for cells in (left.gather_every(1 + len(left) // 50), left):
            parsed = cells.str.to_datetime(f"%Y-%m-%d{clock}", time_unit="us", strict=False)
            if parsed.null_count() == len(parsed):
                break
        else:
            seconds[rows] = parsed.dt.epoch("us").cast(pl.Float64).to_numpy() / 1e6
            is_left[rows] = np.isnan(seconds[rows])
    return seconds
