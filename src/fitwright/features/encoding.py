"""A table as the one float32 matrix that all learners share. Nothing here sees the target."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fitwright.data.table import Column, Kind, Table
from fitwright.features.step import Matrix

DAY = 86400.0
LARGEST = 1e15  # squares of values must stay inside float32
BLOCK_CELLS = 1 << 17
CYCLE_DAYS = {"hour": 1, "weekday": 7, "day_of_month": 30, "month": 365, "season": 365, "season_ahead": 365}
FEWEST_CYCLES = 1.6


@dataclass(frozen=True)
class Source:
    """One column of the matrix: `(part of the table's column - origin) / unit`."""

    column: str
    part: str = ""
    origin: float = 0.0
    unit: float = 1.0
    levels: int = 0


@dataclass(frozen=True)
class Encoding:
    sources: tuple[Source, ...]

    @classmethod
    def of(cls, table: Table, looks_ahead: bool = False) -> Encoding:
        """`looks_ahead` if new rows will be later than these."""
        made = (_sources(column, table.values[column.name], looks_ahead) for column in table.schema.columns)
        return cls(tuple(source for sources in made for source in sources))

    @cached_property
    def _scaling(self) -> np.ndarray:
        return np.array([(source.origin, source.unit) for source in self.sources]).reshape(-1, 2).T

    def apply(self, table: Table) -> np.ndarray:
        encoded = np.empty((table.rows, len(self.sources)), np.float32)
        if not self.sources:
            return encoded
        origins, units = self._scaling
        block = max(BLOCK_CELLS // len(self.sources), 256)
        for start in range(0, table.rows, block):
            rows = slice(start, start + block)
            parts = [calendar_part(table.values[source.column][rows], source.part) for source in self.sources]
            cells = (np.array(parts, np.float64).T - origins) / units
            encoded[rows] = np.minimum(np.maximum(cells, -LARGEST), LARGEST)
        return encoded

    def matrix(self, table: Table) -> Matrix:
        return Matrix(self.apply(table), tuple(source.levels for source in self.sources))


def _sources(column: Column, values: np.ndarray, looks_ahead: bool) -> list[Source]:
    if column.level_count:
        return [Source(column.name, levels=column.level_count)]
    if column.kind is not Kind.TIME:
        return [_scaled(column.name, "", values)]
    parts = ["", "day"] if column.has_date and column.has_clock else [""]
    parts += ["weekday", "day_of_month", "month", "season", "season_ahead"] if column.has_date else []
    parts += ["hour"] if column.has_date and column.has_clock else []
    sample = values[:: max(len(values) // 20_000, 1)]
    if looks_ahead:  # a season that was seen once would pass drift off as what comes again next year
        days = (np.fmax.reduce(sample) - np.fmin.reduce(sample)) / DAY
        parts = [part for part in parts if days >= FEWEST_CYCLES * CYCLE_DAYS.get(part, 0)]
    varied = [part for part in parts if not part or len(np.unique(calendar_part(sample, part))) > 1]
    return [
        Source(column.name, part, levels=7)
        if part == "weekday"
        else _scaled(column.name, part, calendar_part(sample, part))
        for part in varied
    ]


def _scaled(name: str, part: str, values: np.ndarray) -> Source:
    """Values stay as they are, so that ratios keep their meaning, unless float32 would blur them."""
    low, high = float(np.fmin.reduce(values, initial=np.inf)), float(np.fmax.reduce(values, initial=-np.inf))
    if not high > low:
        return Source(name, part)
    origin = 0.0
    if high - low < 1e-3 * max(abs(low), abs(high)):
        grid = 2.0 ** np.ceil(np.log2(high - low))
        origin = float(np.floor(low / grid) * grid)
    size = max(abs(low - origin), abs(high - origin))
    if size > 1e12:  # one wild cell must not flatten the others
        size = float(np.nanquantile(np.abs(values - origin), 0.99, method="lower")) or size
    return Source(name, part, origin, 1.0 if 1e-6 < size < 1e12 else float(2.0 ** np.floor(np.log2(size))))


def calendar_part(values: np.ndarray, part: str) -> np.ndarray:
    """A calendar reading of seconds since 1970, or the values themselves."""
    if not part:
        return values
    days = np.floor(values / DAY)
    match part:
        case "day":
            return days
        case "hour":
            return (values - days * DAY) / 3600
        case "weekday":
            return (days + 3) % 7
        case "season" | "season_ahead":
            return np.cos(2 * np.pi * (days / 365.2425 + 0.25 * (part == "season_ahead")))
    gaps = days * 0
    dates = np.where(gaps == 0, days, 0).astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    return gaps + (months.astype(np.int64) % 12 if part == "month" else (dates - months).astype(np.int64))
