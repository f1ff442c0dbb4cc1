"""A column's values in words, for pages that may be forwarded."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from fitwright.data.cells import plain
from fitwright.data.levels import is_harmless
from fitwright.data.raw import RawTable
from fitwright.data.readers import as_spelled
from fitwright.data.spelling import DIGEST_PREFIX, GAP_MARKERS, fold, tidy
from fitwright.data.table import Column, Kind

BLANK = "blank"
# A level that a model stores as a digest is spelled only if it is this common.
COMMON_ROWS, COMMON_SHARE = 20, 0.01
MOST_GAPS = 100


def brief(value: float, digits: int = 4) -> str:
    """Years get no comma. Past six digits the rest are rounded, or an account number could be read off."""
    if not value:
        return "0"
    if not 1e-4 <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    places = max(digits - 1 - math.floor(math.log10(abs(value))), 0)
    text = f"{float(f'{value:.6g}'):{',' * (not 1700 <= value <= 2100)}.{places}f}"
    return text.rstrip("0").rstrip(".") if places else text


def measure(column: Column, value: float, digits: int = 4) -> str:
    """A number or a time."""
    if math.isnan(value):
        return BLANK
    if column.kind is not Kind.TIME:
        return f"{brief(value, digits)} {column.unit}".strip()
    moment = datetime(1970, 1, 1) + timedelta(seconds=min(max(float(value), -6.2e10), 2.5e11))
    return " ".join([moment.date().isoformat()] * column.has_date + [f"{moment:%H:%M}"] * column.has_clock)


def typical_cell(column: Column, value: float | None) -> str | float | None:
    """As a request would send it. A category's is its commonest level that is stored in clear."""
    if column.levels:
        return next(iter(column.clear_levels), None)
    if value is None or math.isnan(value):
        return None
    return (
        measure(column, value) if column.kind is Kind.TIME else float(round(value) if column.whole else f"{value:.4g}")
    )


@dataclass(frozen=True)
class Speller:
    """Names a rare or identifying level by a row that has it, unless `shows_rows`."""

    raw: RawTable | None = None
    numbers: np.ndarray | None = None  # of the raw rows, if they are not 1, 2, 3 and so on
    shows_rows: bool = False

    def number(self, row: int) -> int:
        return row + 1 if self.numbers is None else int(self.numbers[row])

    def cell(self, name: str, row: int) -> str:
        assert self.raw is not None
        found = self.raw.match(name)
        cell = None if found is None else plain(self.raw.columns[found][row])
        cell = float(f"{cell:.7g}") if isinstance(cell, float) and abs(cell) < 1e6 else cell
        return "" if cell is None else tidy(as_spelled(cell))

    def gaps(self, name: str, values: np.ndarray) -> list[str]:
        """The first cells that were read as gaps, folded."""
        rows = np.flatnonzero(np.isnan(values))[:MOST_GAPS].tolist() if self.raw else []
        return [fold(self.cell(name, row)) for row in rows]

    def value(self, column: Column, values: np.ndarray, value: float) -> str:
        """`values` are the column's, in the raw rows."""
        if not column.levels:
            return measure(column, value)
        if math.isnan(value):
            unseen = [cell not in (*GAP_MARKERS, *column.missing) for cell in self.gaps(column.name, values)]
            return BLANK if not any(unseen) else "a level not seen in training" if all(unseen) else "blank or unseen"
        level = column.levels[int(value)]
        if not level.startswith(DIGEST_PREFIX):
            return level
        if self.raw is None or not len(rows := np.flatnonzero(values == value)):
            return f"(level {int(value) + 1})"
        text = self.cell(column.name, int(rows[0]))
        is_common = len(rows) >= max(COMMON_ROWS, COMMON_SHARE * len(values))
        return text if self.shows_rows or (is_common and is_harmless(text)) else f"(as in row {self.number(rows[0]):,})"
