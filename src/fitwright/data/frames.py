"""Data that is already in memory, as a raw table that shares its cells."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from fitwright.data.cells import Cells, listed, plain
from fitwright.data.raw import IN_MEMORY, RawTable, check_width, unique_names
from fitwright.data.spelling import listing, quote
from fitwright.errors import InputError

# Up to this many rows, taking the cells out in one call beats handling each column.
_FEW_ROWS = 4
_MOST_SPARSE_CELLS = 200_000_000
_SCALARS = frozenset({str, float, int, bool, type(None)})


def from_memory(data: Any, expect: Sequence[str] = ()) -> RawTable:
    if isinstance(data, Mapping):
        return _from_mapping(data)
    if isinstance(data, list | tuple):
        return from_records(data)
    if isinstance(data, RawTable):
        return data
    if isinstance(data, pl.DataFrame):
        return from_polars(data)
    if isinstance(data, np.ndarray):
        return _from_array(data)
    if _is_pandas(data) and data.ndim == 2:
        return _from_pandas(data, expect)
    if _is_pandas(data):  # as frame.iloc[3] gives
        return _from_mapping(data.to_dict())
    if hasattr(data, "__arrow_c_stream__") and not isinstance(data, pl.Series):
        if hasattr(data, "rename_columns"):
            data = data.rename_columns(unique_names(data.column_names))
        return from_polars(pl.DataFrame(data))
    raise InputError(
        f"A value of type {type(data).__name__} is not a table. "
        "Give a path, a polars or pandas frame, an Arrow table, a 2-D array or a list of dicts."
    )


def from_polars(frame: pl.DataFrame, name: str = IN_MEMORY) -> RawTable:
    check_width(frame.width, name)
    if frame.height == 1:
        return RawTable(name, {key: [cell] for key, cell in frame.row(0, named=True).items()}, 1)
    return RawTable(name, frame.to_dict(), frame.height)


def from_records(records: Sequence[Any], name: str = IN_MEMORY, keys: Sequence[str] = ()) -> RawTable:
    found: dict[Any, Any] = dict.fromkeys(keys)
    for position, record in enumerate(records):
        if type(record) is not dict and not isinstance(record, Mapping):
            raise InputError(
                f"Row {position + 1} of {name} is of type {type(record).__name__}. "
                "Give each row as a dict of column names and values."
            )
        found.update(record)
    if len(records) * len(found) > _MOST_SPARSE_CELLS:
        raise InputError(f"The rows of {name} have {len(found):,} different keys. Give them the same keys.")
    columns: list[Cells]
    if len(records) == 1:
        columns = [[cell] for cell in found.values()]
    else:
        columns = [[record.get(key) for record in records] for key in found]
    return RawTable(name, dict(zip(unique_names(found), columns, strict=True)), len(records))


def _from_mapping(data: Mapping[Any, Any]) -> RawTable:
    if not data or not all(map(_is_column, data.values())):
        return from_records([data])
    rows = len(next(iter(data.values())))
    for key, cells in data.items():
        if len(cells) != rows:
            raise InputError(
                f"Column {quote(key)} has {len(cells):,} cells, but the first column has {rows:,}. "
                "Give every column one cell for each row."
            )
    return RawTable(IN_MEMORY, dict(zip(unique_names(data), map(_as_cells, data.values()), strict=True)), rows)


def _is_column(value: Any) -> bool:
    if type(value) in _SCALARS:
        return False
    return isinstance(value, list | tuple | range | pl.Series) or getattr(value, "ndim", 0) > 0


def _is_pandas(data: Any) -> bool:
    return hasattr(data, "iloc") and hasattr(data, "ndim")


def _as_cells(column: Any) -> Cells:
    if isinstance(column, pl.Series | list):
        return column
    if _is_pandas(column) and column.ndim == 1:
        return _pandas_cells(column)
    if isinstance(column, np.ma.MaskedArray):
        return column.tolist()
    if isinstance(column, np.ndarray) and column.ndim == 1:
        if column.dtype.kind in "biufM":
            return column
        return _object_cells(column)
    return list(column)


def _object_cells(column: np.ndarray) -> list[Any]:
    cells = listed(column)
    return cells if set(map(type, cells)) <= {str, type(None)} else list(map(plain, cells))


def _from_array(array: np.ndarray) -> RawTable:
    if array.dtype.names and array.ndim == 1:
        return _from_mapping({name: array[name] for name in array.dtype.names})
    if array.ndim != 2:
        raise InputError(
            f"The array has shape {array.shape}, but a table has two dimensions. "
            "Give one row for each case: array.reshape(1, -1) makes a single row."
        )
    check_width(array.shape[1], IN_MEMORY)
    array = np.asarray(array) if isinstance(array, np.matrix) else array
    is_listed = len(array) <= _FEW_ROWS and array.dtype.kind in "biuf"
    columns = array.T.tolist() if is_listed else map(_as_cells, array.T)
    return RawTable(IN_MEMORY, {f"x{index}": cells for index, cells in enumerate(columns)}, len(array))


def _from_pandas(frame: Any, expect: Sequence[str]) -> RawTable:
    names = unique_names(frame.columns.tolist())
    if 0 < len(frame) <= _FEW_ROWS:
        columns = frame.to_numpy(dtype=object).T.tolist()
    else:
        columns = [_pandas_cells(column) for _, column in frame.items()]
    by_name = dict(zip(names, columns, strict=True))
    for level in frame.index.names:
        if level in expect and level not in by_name:
            by_name[level] = _pandas_cells(frame.index.get_level_values(level).to_series())
    unread = [str(level) for level in frame.index.names if level is not None and str(level) not in by_name]
    notes = (f"Did not read the index {listing(unread)}. To make it a column, call reset_index().",) if unread else ()
    return RawTable(IN_MEMORY, by_name, len(frame), notes)


def _pandas_cells(column: Any) -> Cells:
    dtype = column.dtype
    if isinstance(dtype, np.dtype):
        return _as_cells(column.to_numpy())
    if getattr(dtype, "tz", None) is not None:
        universal = column.dt.tz_convert(None).to_numpy()
        with suppress(pl.exceptions.PolarsError, ValueError):  # a zone that has no name is only an offset
            return pl.Series(universal.astype("M8[us]")).dt.replace_time_zone("UTC").dt.convert_time_zone(str(dtype.tz))
        return universal
    if dtype.name == "category" and all(type(level) is str for level in dtype.categories):
        levels = pl.Series(dtype.categories.tolist(), dtype=pl.String)
        codes = pl.Series(column.cat.codes.to_numpy()).replace(-1, None)
        return levels.cast(pl.Enum(levels)).gather(codes)
    if getattr(dtype, "storage", None) == "pyarrow":  # so pyarrow is already loaded
        return pl.Series(column.array.__arrow_array__())
    if dtype.kind == "f":
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    return _object_cells(column.to_numpy(dtype=object))
