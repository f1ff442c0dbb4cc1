"""Keys, such as a customer or a shop, numbered so that tables which spell them differently still meet."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from fitwright.data.cells import distinct, plain
from fitwright.data.raw import RawTable
from fitwright.data.readers import as_spelled
from fitwright.data.spelling import GAP_MARKERS, fold, quote, tidy

# A spreadsheet drops the zeros in front of a code, and pandas adds ".0" to one beside a gap.
_WHOLE = re.compile(r"0*(\d+?)(?:\.0+)?")
# In a generated code, such as 0015g00000Xa3Bc, case tells one from another.
_GENERATED = re.compile(r"(?=.*\d[A-Za-z])(?=.*[a-z][A-Z\d]|.*\d[A-Z])[A-Za-z\d_-]{10,}")


def key_text(cell: Any, is_exact: bool = False) -> str | None:
    """The spelling that keys are compared in; None for a gap."""
    if type(cell) is int or cell is None:
        return cell if cell is None else as_spelled(cell)
    text = as_spelled(cell)
    if (folded := fold(text)) in GAP_MARKERS:
        return None
    if is_exact:
        return text
    if whole := _WHOLE.fullmatch(folded):
        return whole[1]
    return tidy(text) if _GENERATED.fullmatch(text.strip()) else folded


class Keys:
    """Gives each key a number as it first comes, the same in every table that it is shown."""

    def __init__(self, is_exact: bool = False, gaps: Sequence[str] = ()) -> None:
        self._is_exact, self._numbers = is_exact, dict[Any, int]()
        self._gaps = {key_text(each, is_exact) for each in gaps}

    def __len__(self) -> int:
        return len(self._numbers)

    @property
    def texts(self) -> list[Any]:
        """By number. A key of several columns is a tuple."""
        return list(self._numbers)

    def of(self, raw: RawTable, names: Sequence[str]) -> np.ndarray:
        """-1 for a row in which any part is blank. With no names, all rows have one key."""
        if not raw.rows:
            return np.zeros(0, np.int32)
        found = [distinct(raw.columns[raw.find(name)]) for name in names]
        texts = [[key_text(cell, self._is_exact) for cell in each.cells] for each in found]
        texts = [[None if text in self._gaps else text for text in each] for each in texts] if self._gaps else texts
        codes, rows = np.zeros(raw.rows, np.intp), np.zeros(1, np.intp)
        for each in found:
            codes, rows = compacted(codes * len(each.cells) + each.codes)
        order, numbers = np.argsort(rows), self._numbers
        parts = [
            [its[code] for code in each.codes[rows[order]].tolist()] for its, each in zip(texts, found, strict=True)
        ]
        keys = (
            parts[0] if len(parts) == 1 else [None if None in key else key for key in zip(*parts, strict=True)] or [()]
        )
        numbered = np.empty(len(rows), np.int32)
        numbered[order] = [-1 if key is None else numbers.setdefault(key, len(numbers)) for key in keys]
        return numbered[codes]


def is_unique(raw: RawTable, names: Sequence[str]) -> bool:
    codes = (keys := Keys()).of(raw, names)
    return len(keys) == np.count_nonzero(codes >= 0)


def compacted(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The codes numbered from 0 in their order, and the first row of each. None may be negative."""
    if not len(codes) or codes.max() > 4 * len(codes):
        _, firsts, numbers = np.unique(codes, return_index=True, return_inverse=True)
        return numbers, firsts
    firsts = np.full(codes.max() + 1, -1)
    firsts[codes[::-1]] = np.arange(len(codes) - 1, -1, -1)
    return (np.cumsum(firsts >= 0) - 1)[codes], firsts[firsts >= 0]


def key_words(raw: RawTable, names: Sequence[str], row: int) -> str:
    """As a message names it: store "7", product "tea"."""
    return ", ".join(f"{name} {quote(as_spelled(plain(raw.columns[raw.find(name)][int(row)])))}" for name in names)
