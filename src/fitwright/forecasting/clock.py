"""The time column of a series, as the clock on the wall showed it, since that is what seasons follow."""

import datetime as dt
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from fitwright.data.cells import distinct, sample, times_of
from fitwright.data.columns import inferred, read_as_before
from fitwright.data.describing import measure
from fitwright.data.raw import RawTable, ReadOptions
from fitwright.data.readers import as_spelled
from fitwright.data.spelling import fold, quote
from fitwright.data.table import Column, Kind
from fitwright.data.times import DAY, typed_seconds
from fitwright.data.zones import on_the_wall
from fitwright.errors import InputError

_YEAR = r"(?P<year>(?:19|20)\d\d)"


def _week(year: int, number: int) -> dt.date:
    """Other calendars than ISO's have a week 0, or a week 53 in other years."""
    if number > 53:
        raise ValueError(number)
    return dt.date.fromisocalendar(year, 1, 1) + dt.timedelta(weeks=number - 1)


# Periods that are named and not dated, by the first day of each.
_CODES: dict[str, tuple[tuple[str, ...], Callable[[int, int], dt.date]]] = {
    "quarter": (
        (rf"{_YEAR}[-/ ]?q(?P<part>[1-4])", rf"q(?P<part>[1-4])[-/ ]?{_YEAR}"),
        lambda year, part: dt.date(year, 3 * part - 2, 1),
    ),
    "month": ((rf"{_YEAR}m?(?P<part>\d\d)", rf"{_YEAR}m(?P<part>\d)"), lambda year, part: dt.date(year, part, 1)),
    "week": (
        (rf"{_YEAR}[-/ ]?w(?P<part>\d\d?)", rf"{_YEAR}-?(?P<part>\d\d)"),
        _week,
    ),
    "day": ((rf"{_YEAR}(?P<part>\d{{4}})",), lambda year, part: dt.date(year, *divmod(part, 100))),
}


@dataclass(frozen=True)
class Clock:
    column: Column
    code: str = ""  # a key of _CODES
    zone: str = ""  # of a typed column that had one

    @classmethod
    def of(cls, raw: RawTable, name: str, options: ReadOptions) -> Clock:
        cells = raw.columns[name]
        seen = sample(cells)
        for code in _CODES:
            is_year_and_month = code == "week" and all(re.fullmatch(r"\d{4}-(0\d|1[0-2])", str(each)) for each in seen)
            if seen and not is_year_and_month and not np.isnan([_decoded(cell, code) for cell in seen]).any():
                return cls(Column(name, Kind.TIME, has_date=True), code)
        zone = getattr(cells.dtype, "time_zone", None) if isinstance(cells, pl.Series) else None
        (column,) = inferred(_on_the_wall(raw, name, zone or ""), options, [name]).schema.columns
        if not (column.has_date or column.kind is Kind.NUMBER):
            raise InputError(
                f"--time needs dates, or numbers that count periods, but {quote(name)} is read as "
                f"{column.describe()}. Choose another column."
            )
        return cls(column, zone=zone or "")

    @property
    def is_dated(self) -> bool:
        return self.column.has_date

    def read(self, raw: RawTable, options: ReadOptions) -> np.ndarray:
        """Seconds since 1970, or the numbers themselves."""
        name = raw.find(self.column.name)
        if self.code:
            found = distinct(raw.columns[name])
            if not np.isnan(times := found.spread([_decoded(cell, self.code) for cell in found.cells])).all():
                return times
        table = read_as_before(_on_the_wall(raw, name, self.zone), options, [self.column])
        return table.values[self.column.name].astype(np.float64, copy=False)

    def words(self, time: float) -> str:
        return measure(self.column, time, 12).removesuffix(" 00:00").replace(",", "")

    def as_cell(self, time: float) -> str | float:
        return str(np.datetime64(round(time), "s")).removesuffix("T00:00:00") if self.is_dated else float(time)

    def written(self, times: np.ndarray) -> pl.Series:
        """An hour that the clocks skip is a gap."""
        name = self.column.name
        if not self.is_dated:
            return pl.Series(name, times.round(9)).cast(pl.Int64 if self.column.whole else pl.Float64)
        moments = pl.Series(name, times_of(times, True))
        if self.zone:
            return moments.dt.replace_time_zone(self.zone, ambiguous="earliest", non_existent="null")
        return moments if self.column.has_clock or (times % DAY).any() else moments.cast(pl.Date)


def _decoded(cell: object, code: str) -> float:
    patterns, first_day = _CODES[code]
    text = "" if cell is None else fold(as_spelled(cell))
    try:
        parts = next(filter(None, (re.fullmatch(pattern, text) for pattern in patterns)))
        return typed_seconds(first_day(int(parts["year"]), int(parts["part"])))
    except StopIteration, ValueError:
        return np.nan


def _on_the_wall(raw: RawTable, name: str, zone: str) -> RawTable:
    return RawTable(raw.name, {name: on_the_wall(raw.columns[name], zone)}, raw.rows, (), raw.lines, raw.separator)
