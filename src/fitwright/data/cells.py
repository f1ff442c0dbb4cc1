"""The cells of one column, in whichever container they arrived."""

import datetime as dt
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl

Cells = pl.Series | np.ndarray | list[Any]

# Below this many cells, a call into polars costs more than reading them in Python.
FEW_CELLS = 200
SAMPLE_CELLS = 500

_NONE = type(None)
_PLAIN_TYPES = frozenset({str, int, bool, _NONE, dt.datetime, dt.date, dt.time})


@dataclass(frozen=True)
class Nested:
    """Stands for a cell that holds a list, bytes or any other object."""

    type_name: str

    def __str__(self) -> str:
        return f"<{self.type_name}>"


@dataclass(frozen=True)
class Distinct:
    """A column as its different plain cells, so that each is read only once."""

    cells: list[Any]
    codes: np.ndarray  # for each row, its index into cells

    def counts(self) -> list[int]:
        return np.bincount(self.codes, minlength=len(self.cells)).tolist()

    def spread(self, values: list[float], dtype: type = np.float64) -> np.ndarray:
        """One value for each row, from one for each different cell."""
        return np.array(values, dtype)[self.codes]

    def first_row(self, index: int) -> int:
        return int(np.argmax(self.codes == index))


def plain(cell: Any) -> Any:
    """The cell as None (any typed gap), str, int, float, bool, a date or time, or Nested."""
    if type(cell) in _PLAIN_TYPES:
        return cell
    if isinstance(cell, float | np.floating):
        return None if cell != cell else float(cell)
    if type(cell).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return None
    if isinstance(cell, np.datetime64 | np.timedelta64):
        return plain(cell.astype(f"{cell.dtype.char}8[us]").item())
    if isinstance(cell, np.generic):
        return plain(cell.item()) if not isinstance(cell, np.clongdouble) else Nested("complex")
    if isinstance(cell, Decimal):
        return None if cell.is_nan() else float(cell)
    if isinstance(cell, dt.timedelta):
        return cell.total_seconds()
    if isinstance(cell, dt.date | dt.time | Nested):
        return cell
    if isinstance(cell, str):
        return str.__str__(cell)
    return int(cell) if isinstance(cell, int) else Nested(type(cell).__name__)


def listed(cells: Cells) -> list[Any]:
    if isinstance(cells, list):
        return cells
    if isinstance(cells, np.ndarray):
        # tolist would turn nanosecond times into integers.
        return list(cells) if cells.dtype.kind in "mM" else cells.tolist()
    return cells.to_list()


def take(cells: Cells, rows: np.ndarray) -> Cells:
    if len(rows) == len(cells):
        return cells
    return [cells[row] for row in rows.tolist()] if isinstance(cells, list) else cells[rows]


def sample(cells: Cells) -> list[Any]:
    """Plain cells from all parts of the column, enough to tell what it cannot be."""
    if len(cells) > SAMPLE_CELLS:
        if isinstance(cells, pl.Series) and cells.null_count():
            cells = cells.drop_nulls()
        cells = take(cells, np.linspace(0, len(cells) - 1, min(len(cells), SAMPLE_CELLS)).astype(np.intp))
    return [cell for cell in map(plain, listed(cells)) if cell is not None]


def distinct(cells: Cells) -> Distinct:
    if len(cells) > FEW_CELLS:
        if (text := as_text(cells)) is not None:
            seen = text.unique().drop_nulls()
            codes = text.cast(pl.Enum(seen)).to_physical().cast(pl.UInt32).fill_null(len(seen))
            return Distinct(seen.to_list() + [None] * bool(text.null_count()), codes.to_numpy())
        if isinstance(cells, pl.Series) and (cells.dtype.is_numeric() or cells.dtype == pl.Boolean):
            ranks = (cells.rank("dense").fill_null(0) - (not cells.null_count())).to_numpy()
            return Distinct(list(map(plain, cells.unique().sort().to_list())), ranks)
        if isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf":
            values, inverse = np.unique(cells, return_inverse=True)
            return Distinct(list(map(plain, values.tolist())), inverse)
    # The type is part of the key because True == 1 == 1.0.
    index: dict[tuple[type, Any], int] = {}
    found = [index.setdefault((type(cell), cell), len(index)) for cell in map(plain, listed(cells))]
    return Distinct([cell for _, cell in index], np.array(found, np.intp))


def as_text(cells: Cells) -> pl.Series | None:
    """The column as a string series, if every cell is text or empty."""
    if isinstance(cells, pl.Series):
        if isinstance(cells.dtype, pl.String):
            return cells
        return cells.cast(pl.String) if is_categorical(cells) else None
    if isinstance(cells, list) and set(map(type, cells)) <= {str, _NONE}:
        try:
            return pl.Series(cells, dtype=pl.String)
        except UnicodeError, TypeError:  # half of a surrogate pair, which JSON allows
            return None
    return None


def is_categorical(cells: Cells) -> bool:
    return isinstance(cells, pl.Series) and isinstance(cells.dtype, pl.Categorical | pl.Enum)


def typed_numbers(cells: Cells) -> np.ndarray | None:
    """The column as floats, if it is typed as numbers. Floats are not copied."""
    if isinstance(cells, list):
        if not set(map(type, cells)) <= {float, int, _NONE}:
            return None
        try:
            return np.array(cells, np.float64)
        except OverflowError:
            return None
    if isinstance(cells, np.ndarray):
        if cells.dtype.kind not in "iuf":
            return None
        return cells if cells.dtype in (np.float32, np.float64) else cells.astype(np.float64)
    if isinstance(cells.dtype, pl.Duration):
        return _seconds(cells.dt.total_microseconds())
    if isinstance(cells.dtype, pl.Decimal):  # through text, which rounds as Python's float() does
        return cells.cast(pl.String).cast(pl.Float64).to_numpy()
    if isinstance(cells.dtype, pl.Float32 | pl.Float64):
        return cells.to_numpy()
    return cells.cast(pl.Float64).to_numpy() if cells.dtype.is_numeric() else None


def typed_times(cells: Cells) -> np.ndarray | None:
    """The column as seconds since 1970 UTC, if it is typed as dates."""
    if isinstance(cells, np.ndarray) and cells.dtype.kind == "M":
        return np.where(np.isnat(cells), np.nan, cells.astype("M8[us]").astype(np.int64) / 1e6)
    if isinstance(cells, pl.Series) and isinstance(cells.dtype, pl.Date | pl.Datetime):
        return _seconds(cells.dt.epoch("us"))
    return None


def times_of(seconds: np.ndarray, has_date: bool) -> Cells:
    """Typed cells, from seconds since 1970 or since midnight."""
    moments = np.round(seconds * 1e6).astype("M8[us]")
    return moments if has_date else [each and each.time() for each in moments.tolist()]


def _seconds(microseconds: pl.Series) -> np.ndarray:
    return microseconds.cast(pl.Float64).to_numpy() / 1e6
