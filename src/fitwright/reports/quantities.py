"""A column of the encoded matrix, in the user's names, levels and units."""

import math
from dataclasses import dataclass, replace

import numpy as np

from fitwright.data.spelling import DIGEST_PREFIX, quote
from fitwright.data.table import Column, Kind, Schema
from fitwright.features.encoding import DAY, Encoding, Source

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
HIDDEN = "<level 3> is a column's third commonest level. A level that could identify someone is not stored."
YEAR_ANGLE = "2 pi × days since 1970-01-01 / 365.2425"


@dataclass(frozen=True)
class Quantity:
    """What the user would call its value is `encoded * factor + offset`. Dates count in days."""

    name: str
    factor: float = 1.0
    offset: float = 0.0
    low: float = -math.inf  # what training held, or what is possible
    high: float = math.inf
    levels: tuple[str, ...] = ()
    is_date: bool = False
    is_daily: bool = False  # a date without a time
    note: str = ""

    def value(self, encoded: float) -> float:
        return float(encoded) * self.factor + self.offset

    def rounded(self, value: float, digits: int = 4) -> float:
        """To this many digits of itself or of the column's range, whichever is finer."""
        if self.is_date:
            return round(value) if self.is_daily else round(value * DAY / 60) * 60 / DAY
        return rounded(value, min(abs(value), self.high - self.low or math.inf) / 10**digits)

    def written(self, value: float) -> str:
        if not self.is_date:
            return figure(value)
        return str(np.datetime64(round(value * DAY / 60), "m")).replace("T", " ").removesuffix(" 00:00")


def quantities(encoding: Encoding, schema: Schema) -> list[Quantity]:
    columns = dict(zip(schema.names, schema.columns, strict=True))
    return [_quantity(source, columns[source.column]) for source in encoding.sources]


def named(name: str) -> str:
    """Quoted unless it is one word, so that it cannot be taken for a piece of the formula."""
    return name if name.isidentifier() else quote(name)


def rounded(value: float, tolerance: float) -> float:
    return round(float(value), -math.floor(math.log10(tolerance))) if tolerance > 0 else float(value)


def figure(value: float) -> str:
    return f"{value + 0.0:,.12g}"


def _quantity(source: Source, column: Column) -> Quantity:
    name = named(column.name)
    low, high = (-math.inf, math.inf) if column.low is None or column.high is None else (column.low, column.high)
    plain = Quantity(name, source.unit, source.origin, low, high)
    match source.part:
        case "weekday":
            return Quantity(f"weekday({name})", levels=WEEKDAYS)
        case "month" | "day_of_month":
            most = 12 if source.part == "month" else 31
            return Quantity(f"{source.part}({name})", source.unit, source.origin + 1, 1, most)
        case "hour":
            return _clock(replace(plain, name=f"hour({name})"))
        case "season" | "season_ahead":
            peak, wave = ("january", "cos") if source.part == "season" else ("october", "-sin")
            note = f"near_{peak}(date) is 1 as {peak.title()} begins and -1 half a year on: {wave}({YEAR_ANGLE})."
            return replace(plain, name=f"near_{peak}({name})", low=-1, high=1, note=note)
        case "day":
            return replace(plain, name=f"date({name})", low=low / DAY, high=high / DAY, is_date=True, is_daily=True)
    if column.levels:
        levels = [
            f"<level {code + 1}>" if level.startswith(DIGEST_PREFIX) else quote(level)
            for code, level in enumerate(column.levels)
        ]
        return Quantity(name, levels=tuple(levels))
    if column.kind is not Kind.TIME:
        return plain
    if not column.has_date:
        return _clock(Quantity(f"hour({name})", source.unit / 3600, source.origin / 3600))
    return Quantity(
        name, source.unit / DAY, source.origin / DAY, low / DAY, high / DAY, is_date=True, is_daily=not column.has_clock
    )


def _clock(hours: Quantity) -> Quantity:
    return replace(hours, low=0, high=24, note="hour() counts from midnight, so 13:30 is 13.5.")
