"""Cells before any is interpreted, and the user's say in how they are."""

import codecs
import difflib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from fitwright.data.cells import Cells, take
from fitwright.data.spelling import fold, listing, quote
from fitwright.data.table import DATE_ORDERS, Kind
from fitwright.errors import InputError

IN_MEMORY = "the data"
MOST_COLUMNS = 100_000
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "none": ""}
_CHOSEN_KINDS = ("number", "binary", "category", "time", "identifier", "text")


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for each decision that reading makes."""

    sheet: str | int | None = None  # a name, or a position from 1
    encoding: str | None = None
    separator: str | None = None
    header_row: int | None = None  # from 1; 0 says that there is no header
    decimal: str | None = None
    date_order: str | None = None
    kinds: Mapping[str, str] = field(default_factory=dict)
    missing: tuple[str, ...] = ()
    exact_spelling: bool = False

    def __post_init__(self) -> None:
        _check_choice("--decimal", self.decimal, (".", ","))
        _check_choice("--date-order", self.date_order, tuple(DATE_ORDERS))
        if not isinstance(self.kinds or {}, Mapping):
            raise InputError('Give kinds as a dict of columns and their kinds, such as {"postcode": "category"}.')
        for kind in (self.kinds or {}).values():
            _check_choice("--kind", kind, _CHOSEN_KINDS)
        if self.header_row is not None and (not isinstance(self.header_row, int) or self.header_row < 0):
            raise InputError(f"--header-row is {self.header_row!r}. Count from 1, or give 0 for no header.")
        if self.mark and (len(self.mark) > 1 or not self.mark.isascii() or self.mark in '"\r\n'):
            raise InputError(f'--separator is {quote(self.separator)}. Give one character, "tab" or "none".')
        try:
            if self.encoding is not None:
                "".encode(codecs.lookup(self.encoding).name)
        except LookupError, ValueError:
            raise InputError(
                f"--encoding {quote(self.encoding)} is not known. Give a name such as utf-8 or windows-1252."
            ) from None

    @property
    def mark(self) -> str | None:
        """The separator as a character; empty for a file of one column."""
        return None if self.separator is None else _SEPARATOR_NAMES.get(self.separator, self.separator)

    @cached_property
    def gaps(self) -> tuple[str, ...]:
        markers = (self.missing,) if isinstance(self.missing, str) else self.missing or ()
        return tuple(sorted({fold(str(marker)) for marker in markers}))

    def kinds_in(self, raw: RawTable) -> dict[str, Kind]:
        return {raw.find(name): Kind(kind) for name, kind in (self.kinds or {}).items()}


def _check_choice(option: str, given: str | None, choices: tuple[str, ...]) -> None:
    if given is not None and given not in choices:
        raise InputError(f"{option} is {quote(given)}. Choose among {listing(choices, most=9)}.")


DEFAULTS = ReadOptions()


@dataclass(frozen=True)
class RawTable:
    name: str
    columns: Mapping[str, Cells]
    rows: int
    notes: tuple[str, ...] = ()
    lines: np.ndarray | range | None = None  # where each row is in the source, counted from 1
    separator: str | None = None  # None unless the source is delimited text

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.columns)

    def place(self, row: int) -> str:
        """Where a person would look for the row: "line 4"."""
        number = row + 1 if self.lines is None else int(self.lines[row])
        return f"{'row' if self.separator is None else 'line'} {number}"

    def take(self, rows: np.ndarray) -> RawTable:
        """`rows` are in order."""
        if len(rows) == self.rows:
            return self
        columns = {name: take(cells, rows) for name, cells in self.columns.items()}
        lines = rows + 1 if self.lines is None else np.asarray(self.lines)[rows]
        return replace(self, columns=columns, rows=len(rows), lines=lines)

    def match(self, name: str, taken: Collection[str] = ()) -> str | None:
        """The column of this name, or else the only one not taken that is merely typed differently."""
        if name in self.columns:
            return name
        alike = [other for other in self._by_key.get(name_key(name), ()) if other not in taken]
        return alike[0] if len(alike) == 1 else None

    def has(self, name: str) -> bool:
        return self.match(name) is not None

    def find(self, name: str) -> str:
        if (found := self.match(name)) is None:
            raise InputError(f"{self.title} has no column {quote(name)}. {self.suggestion(name)}")
        return found

    @property
    def title(self) -> str:
        """The name, fit to start a sentence."""
        return "The data" if self.name == IN_MEMORY else self.name

    def suggestion(self, name: str, taken: Collection[str] = ()) -> str:
        """What to try when a column is absent."""
        keys = difflib.get_close_matches(name_key(name), list(self._by_key)[:5000], cutoff=0.7)
        if close := [other for key in keys for other in self._by_key[key] if other not in taken]:
            return f"Did you mean {' or '.join(map(quote, close[:3]))}?"
        if not self.columns:
            return "It has no columns at all."
        if len(self.columns) == 1 and self.separator is not None:
            return f"Its only column is {listing(self.names)}: if it should have more, pass --separator."
        return f"Its columns are {listing(self.names, most=12)}."

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        by_key: dict[str, list[str]] = {}
        for name in self.columns:
            by_key.setdefault(name_key(name), []).append(name)
        return by_key


def name_key(name: object) -> str:
    return fold(str(name).replace("_", " "))


def unique_names(given: Iterable[object]) -> list[str]:
    """A different name for each column: empty ones go by position, and repeats are numbered."""
    names = ["" if name is None else str(name) for name in given]
    check_width(len(names), IN_MEMORY)
    reserved = set(names)
    if len(reserved) == len(names) and "" not in reserved:
        return names
    repeats: dict[str, int] = {}
    for position, name in enumerate(names):
        if name and name not in repeats:
            repeats[name] = 1
            continue
        stem = new = name or f"column_{position + 1}"
        while new in reserved:
            repeats[stem] = repeats.get(stem, 1) + 1
            new = f"{stem}_{repeats[stem]}"
        names[position] = new
        reserved.add(new)
    return names


def check_width(columns: int, name: str) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(
            f"There are {columns:,} columns in {name}, and the limit is {MOST_COLUMNS:,}. "
            "Give one row for each case, or fewer columns."
        )
