"""Fitted steps, as plain data. Each puts new arrays in `values`, and looks at no row but the one it answers."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fitwright.cleaning.programs import Program, columns_of, is_runnable, run
from fitwright.data.spelling import counted, listing

Values = dict[str, np.ndarray]
Levels = Mapping[str, int]  # how many each column has; 0 for numbers and times

MOST_INDICATORS = 100


def _doubles(values: np.ndarray) -> np.ndarray:
    """A batch may arrive as float32 where a single row does not, and both must meet a bound alike."""
    return np.asarray(values, np.float64)


@dataclass(frozen=True)
class _OfOneColumn:
    column: str
    text: str  # what the step does, in words

    @property
    def reads(self) -> tuple[str, ...]:
        return (self.column,)

    @property
    def writes(self) -> tuple[str, ...]:
        return (self.column,)

    def describe(self) -> str:
        return f"{self.column}: {self.text}"


@dataclass(frozen=True)
class Ranks(_OfOneColumn):
    """A number for each level."""

    ranks: tuple[int, ...]

    @cached_property
    def _by_code(self) -> np.ndarray:
        return np.array([*self.ranks, np.nan])

    def apply(self, values: Values) -> None:
        # fmin sends a gap to the last entry.
        values[self.column] = self._by_code[np.fmin(values[self.column], len(self.ranks)).astype(np.intp)]

    def fits(self, levels: Levels) -> bool:
        return 0 < len(self.ranks) == levels[self.column] and all(abs(rank) < 2**53 for rank in self.ranks)


@dataclass(frozen=True)
class Formula(_OfOneColumn):
    program: Program

    @property
    def reads(self) -> tuple[str, ...]:
        return columns_of(self.program)

    def apply(self, values: Values) -> None:
        values[self.column] = run(self.program, values)

    def fits(self, levels: Levels) -> bool:
        return is_runnable(self.program)

    def describe(self) -> str:
        return f"{self.column} = {self.text}"


@dataclass(frozen=True)
class Fill(_OfOneColumn):
    value: float
    is_code: bool = False  # the code past the last stands for a level that the user named

    def apply(self, values: Values) -> None:
        column = values[self.column]
        value = np.float32(self.value) if self.is_code else np.float64(self.value)
        values[self.column] = np.where(column == column, column, value)

    def fits(self, levels: Levels) -> bool:
        count = levels[self.column]
        is_level = 0 <= self.value <= count and self.value.is_integer()
        return self.is_code == bool(count) and (is_level if count else math.isfinite(self.value))


@dataclass(frozen=True)
class Bins(_OfOneColumn):
    edges: tuple[float, ...]  # a value on an edge belongs to the bin above

    @cached_property
    def _edges(self) -> np.ndarray:
        return np.array(self.edges)

    def apply(self, values: Values) -> None:
        column = _doubles(values[self.column])
        values[self.column] = self._edges.searchsorted(column, "right") + column * 0

    def fits(self, levels: Levels) -> bool:
        is_finite = all(map(math.isfinite, self.edges))
        return not levels[self.column] and is_finite and list(self.edges) == sorted(self.edges)


@dataclass(frozen=True)
class Labels(_OfOneColumn):
    """Takes the codes of a category for numbers."""

    def apply(self, values: Values) -> None:
        values[self.column] = _doubles(values[self.column])

    def fits(self, levels: Levels) -> bool:
        return levels[self.column] > 0


@dataclass(frozen=True)
class Indicators(_OfOneColumn):
    """A column of 0 and 1 for each code. A gap is 0 in all."""

    codes: tuple[int, ...]
    names: tuple[str, ...]

    @property
    def writes(self) -> tuple[str, ...]:
        return self.names

    @cached_property
    def _codes(self) -> np.ndarray:
        return np.array(self.codes, np.float32)[:, None]

    def apply(self, values: Values) -> None:
        values.update(zip(self.names, (self._codes == values[self.column]).astype(np.float32), strict=True))

    def fits(self, levels: Levels) -> bool:
        is_whole = len(self.codes) == len(set(self.names)) == len(self.names) <= MOST_INDICATORS
        return is_whole and all(0 <= code < 2**24 for code in self.codes)


@dataclass(frozen=True)
class Rescale(_OfOneColumn):
    origin: float
    unit: float

    def apply(self, values: Values) -> None:
        # Halving is exact, and keeps the difference of two huge numbers finite.
        values[self.column] = (_doubles(values[self.column]) * 0.5 - self.origin * 0.5) / (self.unit * 0.5)

    def fits(self, levels: Levels) -> bool:
        return not levels[self.column] and math.isfinite(self.origin) and 0 < self.unit < math.inf


@dataclass(frozen=True)
class UnitLength:
    """Divides each row by its length. Gaps add nothing to the length, and a row of zeros stays as it is."""

    columns: tuple[str, ...]

    @property
    def reads(self) -> tuple[str, ...]:
        return self.columns

    @property
    def writes(self) -> tuple[str, ...]:
        return self.columns

    def apply(self, values: Values) -> None:
        cells = np.array([values[name] for name in self.columns], np.float64)
        # A sum of squares could overflow, and NumPy would add it up in another order for a single row.
        lengths = np.hypot.reduce(np.where(cells == cells, cells, 0), axis=0, initial=0)
        values.update(zip(self.columns, cells / np.where(lengths > 0, lengths, 1), strict=True))

    def fits(self, levels: Levels) -> bool:
        return bool(self.columns) and not any(levels[name] for name in self.columns)

    def describe(self) -> str:
        return f"Each row of {listing(self.columns)} is scaled to length 1"


@dataclass(frozen=True)
class ValidRange:
    column: str
    text: str  # the range as the user gave it
    low: float | None
    high: float | None

    @property
    def reads(self) -> tuple[str, ...]:
        return (self.column,)

    @property
    def note(self) -> str:
        return f"{self.column}: outside the valid range {self.text}"

    def broken(self, values: Values) -> np.ndarray:
        column = _doubles(values[self.column])
        low, high = -np.inf if self.low is None else self.low, np.inf if self.high is None else self.high
        return (column < low) | (column > high)

    def describe(self) -> str:
        return f"{self.column}: valid in {self.text}"


@dataclass(frozen=True)
class FewGaps:
    columns: tuple[str, ...]
    share: float

    @property
    def reads(self) -> tuple[str, ...]:
        return self.columns

    @property
    def note(self) -> str:
        return f"gaps in more than {100 * self.share:g}% of the columns"

    def broken(self, values: Values) -> np.ndarray:
        columns = [values[name] for name in self.columns]
        # One call is quicker for a few rows, and a column at a time needs no copy of a long table.
        gaps = np.isnan(columns).sum(axis=0) if len(columns[0]) < 1000 else sum(map(np.isnan, columns))
        return np.asarray(gaps) / len(columns) > self.share

    def describe(self) -> str:
        return f"A valid row has gaps in at most {100 * self.share:g}% of {counted(len(self.columns), 'column')}"


Change = Ranks | Formula | Fill | Bins | Labels | Indicators | Rescale | UnitLength
Rule = ValidRange | FewGaps
