"""A table as read, and the decisions that let new rows be read the same way."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np

from fitwright.data.spelling import DIGEST_PREFIX, TRUTHS, counted, digest, fold, listing

DATE_ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_FRACTION = re.compile(r"-?\d+\.(?!\d{3}\Z)\d+")  # three digits may be thousands
_NUMBER = re.compile(r"-?(\d+(\.\d+)?(e[-+]\d+)?|inf)")  # as Python writes one
_TRUTH_DIGESTS = {digest(word): truth for word, truth in TRUTHS.items()}  # a rare yes is stored as one


class Kind(StrEnum):
    NUMBER = "number"
    BINARY = "binary"
    CATEGORY = "category"
    TIME = "time"
    IDENTIFIER = "identifier"
    TEXT = "text"
    EMPTY = "empty"
    OTHER = "other"


@dataclass(frozen=True)
class Column:
    """What was decided about one column. The fields go into the model file, so they are plain data."""

    name: str
    kind: Kind
    missing: tuple[str, ...] = ()  # the user's own gap markers, folded
    # Numbers and times. The range is rounded outwards, so that it repeats no cell.
    low: float | None = None
    high: float | None = None
    decimal: str = ""  # "." or ","; empty if training showed neither
    grouped: bool = False  # the other mark stood between thousands
    whole: bool = False  # no number had a fraction
    unit: str = ""
    date_order: str = ""  # a key of DATE_ORDERS; empty if training never needed one
    dotted: bool = False  # dates were written like 31.12.2024
    has_date: bool = False
    has_clock: bool = False
    # Categories. A level that could identify someone is a digest.
    levels: tuple[str, ...] = ()
    exact_spelling: bool = False
    code_width: int = 0  # the one length of codes that are padded with zeros
    aliases: tuple[tuple[str, str], ...] = ()  # the user's merges: a spelling, and the one that it is read as

    @property
    def level_count(self) -> int:
        return len(self.levels)

    @property
    def clear_levels(self) -> tuple[str, ...]:
        return tuple(level for level in self.levels if not level.startswith(DIGEST_PREFIX))

    @cached_property
    def codes(self) -> dict[str, float]:
        """The code of each level, by its digest or by the spelling that cells are compared in."""
        keys = (
            level if self.exact_spelling or level.startswith(DIGEST_PREFIX) else fold(level) for level in self.levels
        )
        return {key: float(code) for code, key in enumerate(keys)}

    def alias_key(self, text: str) -> str:
        """What a merge compares. Zeros that end a fraction do not count, since a typed number has lost them."""
        key = text if self.exact_spelling else fold(text)
        return key.rstrip("0").rstrip(".") if _FRACTION.fullmatch(key) else key

    @cached_property
    def merges(self) -> dict[str, str]:
        """The spelling to read in place of another, by that one's key."""
        return {self.alias_key(other): kept for other, kept in self.aliases}

    @cached_property
    def merged_numbers(self) -> frozenset[float]:
        """The only typed numbers that a merge can match."""
        return frozenset(float(key) for key in self.merges if _NUMBER.fullmatch(key))

    @cached_property
    def truth_codes(self) -> dict[bool | None, float]:
        """The codes of yes and no, if that is all the column holds."""
        known = TRUTHS | _TRUTH_DIGESTS
        truths = {known.get(fold(level)): float(code) for code, level in enumerate(self.levels[:3])}
        return truths if None not in truths and len(truths) == self.level_count else {}

    @cached_property
    def usual(self) -> tuple[float, float]:
        """The range beyond which a value is far outside training."""
        if self.low is None or self.high is None:
            return -np.inf, np.inf
        margin = self.high - self.low or max(abs(self.high), 1.0)
        if self.kind is Kind.TIME:
            margin = max(margin, 366 * 86400.0)  # new rows are expected to be later
        return self.low - margin, self.high + margin

    @cached_property
    def sizes(self) -> tuple[float, float]:
        """The least and greatest absolute values that are of the order seen in training."""
        if self.low is None or self.high is None:
            return 0.0, np.inf
        least, greatest = sorted((abs(self.low), abs(self.high)))
        return (least / 10 if self.low * self.high > 0 else 0.0), greatest * 10

    def describe(self) -> str:
        """A short phrase, such as "number, decimal comma, in €"."""
        parts = [self.kind.value]
        if self.kind is Kind.NUMBER:
            parts += ["decimal comma" * (self.decimal == ","), self.unit and f"in {self.unit}"]
        elif self.kind is Kind.TIME:
            what = ("date and time" if self.has_clock else "date") if self.has_date else "time of day"
            parts = [what, DATE_ORDERS.get(self.date_order, "")]
        elif self.levels:
            is_private = any(level.startswith(DIGEST_PREFIX) for level in self.levels)
            is_listed = self.level_count <= 3 and not is_private
            parts.append(listing(self.levels) if is_listed else counted(self.level_count, "level"))
        if others := [other for other, kept in self.aliases if other != kept]:
            parts.append(f"with {listing(others, most=3)} merged")
        return ", ".join(filter(None, parts))


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def select(self, names: Iterable[str]) -> Schema:
        """The named columns, in the order given."""
        by_name = dict(zip(self.names, self.columns, strict=True))
        return Schema(tuple(by_name[name] for name in names))


@dataclass(frozen=True)
class Table:
    """Columns as arrays with NaN for a gap. They may be views of the caller's data: never write to them.

    Numbers are float64 or float32. Times are float64 seconds since 1970 UTC, or since midnight. Binary and
    category columns are float32 level codes, the most frequent level first. Other kinds have no values.
    """

    schema: Schema
    values: Mapping[str, np.ndarray]
    rows: int
    notes: tuple[str, ...] = ()
