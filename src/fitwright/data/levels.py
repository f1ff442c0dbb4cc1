"""Reading a column that is neither numbers nor times: categories, identifiers and free text."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from math import nan
from typing import Any

import numpy as np
import polars as pl

from fitwright.data.cells import Cells, Distinct, Nested, distinct, sample
from fitwright.data.measures import Found
from fitwright.data.readers import as_spelled, level_key
from fitwright.data.spelling import DIGEST_PREFIX, digest, tidy
from fitwright.data.table import Column, Kind

# A level is stored in clear only if it is one of few, is short, and several rows share it.
_CLEAR_LEVELS = 50
_CLEAR_LENGTH = 40
_CLEAR_ROWS = 5
# These identify someone however many rows share them: e-mail addresses, UUIDs, telephone and account numbers.
_IDENTIFYING = re.compile(r"\S@\S+\.\w|[\da-f]{8}-[\da-f]{4}-|\d{7}|\d{3}\)?[ .-]\d{2,3}[ .-]\d{4}")
_FEWEST_TO_JUDGE = 10
_IDENTIFIER_SHARE = 0.9
_TEXT_SHARE = 0.3
_TEXT_WORDS = 4
_LONG_COLUMN = 50_000


@dataclass(frozen=True)
class Levels:
    """The cells of a column, grouped by the spelling that they are compared in."""

    found: Distinct
    keys: list[str | None]  # for each different cell; None for a gap
    counts: dict[str, int]
    commonest: dict[str, Any]  # the cell that spells each key most often

    def codes(self, ordered: list[str], dtype: type) -> np.ndarray:
        code_of: dict[str | None, float] = {key: code for code, key in enumerate(ordered)}
        return self.found.spread([code_of.get(key, nan) for key in self.keys], dtype)


def group_levels(found: Distinct, keys: list[str | None]) -> Levels:
    counts: Counter[str] = Counter()
    best: dict[str, tuple[int, str, int]] = {}
    for index, (key, count) in enumerate(zip(keys, found.counts(), strict=True)):
        if key is not None:
            counts[key] += count
            rank = (-count, as_spelled(found.cells[index]), index)
            best[key] = min(best.get(key, rank), rank)
    return Levels(found, keys, counts, {key: found.cells[rank[2]] for key, rank in best.items()})


def level_keys(found: Distinct, column: Column) -> list[str | None]:
    return [None if cell is None else level_key(as_spelled(cell), column) for cell in found.cells]


def as_levels(cells: Cells, column: Column, is_forced: bool = False) -> Found:
    if not is_forced and isinstance(cells, pl.Series) and len(cells) > _LONG_COLUMN:
        # Folding millions of different cells is slow, and cannot make them few.
        filled = cells.count()
        if cells.dtype == pl.String and cells.n_unique() > max(_LONG_COLUMN, _IDENTIFIER_SHARE * filled):
            return Found(Column(column.name, Kind.TEXT if _is_prose(sample(cells)) else Kind.IDENTIFIER))
    found = distinct(cells)
    if any(isinstance(cell, Nested) for cell in found.cells):
        return Found(Column(column.name, Kind.OTHER))
    levels = group_levels(found, level_keys(found, column))
    ordered = sorted(levels.counts, key=lambda key: (-levels.counts[key], key))
    kind = _kind(ordered, sum(levels.counts.values()), is_forced)
    if kind not in (Kind.BINARY, Kind.CATEGORY):
        return Found(Column(column.name, kind))
    stored = tuple(_stored(key, levels, column) for key in ordered)
    column = replace(column, kind=kind, levels=stored, code_width=_code_width(ordered))
    has_merged = len(
        {cell.strip() for cell, key in zip(found.cells, levels.keys, strict=True) if key and isinstance(cell, str)}
    ) > len(ordered)
    return Found(column, levels.codes(ordered, np.float32), has_merged=has_merged)


def _kind(keys: list[str], filled: int, is_forced: bool) -> Kind:
    if not keys:
        return Kind.EMPTY
    if len(keys) >= _FEWEST_TO_JUDGE and not is_forced:
        is_varied = len(keys) > _TEXT_SHARE * filled and len(keys) > 2 * _FEWEST_TO_JUDGE
        is_unique = len(keys) > _IDENTIFIER_SHARE * filled
        if (is_varied or is_unique) and _is_prose(keys[:: 1 + len(keys) // 500]):
            return Kind.TEXT
        if is_unique:
            return Kind.IDENTIFIER
    return Kind.BINARY if len(keys) == 2 else Kind.CATEGORY


def _is_prose(texts: list[str]) -> bool:
    # Chinese and Japanese put no spaces between words, which are about two characters long.
    words = sum(len(text.split()) + sum(letter >= "\u3040" for letter in text[:200]) / 2 for text in texts)
    return words >= _TEXT_WORDS * len(texts)


def is_harmless(text: str) -> bool:
    """Whether a level that many rows share may be shown."""
    is_plain = len(text) <= _CLEAR_LENGTH and text.isprintable() and not text.startswith(DIGEST_PREFIX)
    return is_plain and not _IDENTIFYING.search(text.lower())


def _stored(key: str, levels: Levels, column: Column) -> str:
    if len(levels.counts) > _CLEAR_LEVELS or levels.counts[key] < _CLEAR_ROWS or not is_harmless(key):
        return digest(key)
    return key if column.exact_spelling else tidy(as_spelled(levels.commonest[key]))


def _code_width(keys: list[str]) -> int:
    codes = [key for key in keys if key.isdigit()]
    widths = set(map(len, codes))
    return widths.pop() if len(widths) == 1 and any(code.startswith("0") for code in codes) else 0
