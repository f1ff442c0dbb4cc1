"""Any file or object that holds a table, as raw cells: whole, or in batches."""

import gzip
import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fitwright.data.cells import Cells, listed
from fitwright.data.delimited import read_delimited
from fitwright.data.encoding import detect_encoding
from fitwright.data.excel import read_excel
from fitwright.data.frames import from_memory, from_polars
from fitwright.data.json_rows import read_json
from fitwright.data.raw import DEFAULTS, IN_MEMORY, RawTable, ReadOptions
from fitwright.errors import InputError

__all__ = ["RawTable", "ReadOptions", "read_batches", "read_raw"]

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")


def read_raw(data: Any, options: ReadOptions = DEFAULTS, expect: Sequence[str] = ()) -> RawTable:
    """The whole table. `expect` names columns that the caller wants, a hint for the header and the sheet."""
    if type(data) in (dict, list):
        return from_memory(data)
    return joined(list(_parts(data, options, expect, None)))


def read_batches(
    data: Any, options: ReadOptions = DEFAULTS, expect: Sequence[str] = (), batch_rows: int = 50_000
) -> Iterator[RawTable]:
    """The same cells as `read_raw`, in at least one batch of at most `batch_rows`. The last has the notes."""
    held, done = None, 0
    notes: tuple[str, ...] = ()
    for part in _parts(data, options, expect, batch_rows):
        if part.lines is None and (done or part.rows > batch_rows):
            part = replace(part, lines=range(done + 1, done + part.rows + 1))
        done, notes = done + part.rows, part.notes
        for start in range(0, part.rows or (held is None), batch_rows):
            if held is not None and held.rows:
                yield replace(held, notes=())
            held = _sliced(part, start, start + batch_rows)
    if held is not None:
        yield held if held.notes == notes else replace(held, notes=notes)


def _parts(data: Any, options: ReadOptions, expect: Sequence[str], rows: int | None) -> Iterator[RawTable]:
    if not isinstance(data, str | os.PathLike):
        with _explained(IN_MEMORY):
            if isinstance(data, pl.LazyFrame):
                yield from _collected(data, IN_MEMORY, rows)
            else:
                yield from_memory(data, expect)
        return
    path = _local_file(data)
    with _explained(path.name):
        with path.open("rb") as file:
            start = file.read(4)
        suffix = Path(path.name.lower().removesuffix(".gz")).suffix
        if not start:
            raise InputError(f"{path.name} is empty. Give a table with a header and at least one row.")
        if start == b"PAR1" or suffix == ".parquet":
            scan = pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
            yield from _collected(scan, path.name, rows)
        elif start in _WORKBOOK_STARTS:
            yield read_excel(path, options, expect)
        else:
            yield from _text_parts(path, suffix in _JSON_SUFFIXES, options, expect)


def _text_parts(path: Path, is_json: bool, options: ReadOptions, expect: Sequence[str]) -> Iterator[RawTable]:
    encoding = options.encoding or detect_encoding(path)
    is_guess = not options.encoding and not encoding.lower().startswith("utf")
    guess = (f"Read {path.name} as {encoding}; if letters look wrong, pass --encoding.",) * is_guess
    parts = read_json(path, encoding, expect) if is_json else read_delimited(path, encoding, options, expect)
    for part in parts:
        yield replace(part, notes=guess + part.notes)


def _local_file(given: Any) -> Path:
    text = os.fsdecode(given)
    if "://" in text:
        raise InputError(f"{text} is a web address, and only local files are read. Download it first.")
    path = Path(os.path.expanduser(text))  # noqa: PTH111 - Path.expanduser raises for a name like ~$book.xlsx
    with _explained(text[:200]):
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give one file in it.")
        if not path.exists():
            raise InputError(f"There is no file {text[:200]}. Check its name and folder.")
        if not path.is_file():
            raise InputError(f"{path} is a pipe or a device, which cannot be read twice. Save it to a file.")
    return path


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except EOFError, zlib.error, gzip.BadGzipFile:
        raise InputError(f"{name} is a damaged or incomplete compressed file. Copy it again.") from None
    except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0][:200]
        raise InputError(f"Cannot read {name}: {reason}. Check that it is whole and readable.") from None
    except MemoryError:
        raise InputError(f"There is not enough memory to read {name}. Give fewer rows or columns.") from None


def _collected(frame: pl.LazyFrame, name: str, rows: int | None) -> Iterator[RawTable]:
    if rows is None:
        yield from_polars(frame.collect(), name)
        return
    yield from_polars(pl.DataFrame(schema=frame.collect_schema()), name)
    for batch in frame.collect_batches(chunk_size=rows):
        yield from_polars(batch, name)


def _sliced(table: RawTable, start: int, stop: int) -> RawTable:
    if start == 0 and stop >= table.rows:
        return table
    columns = {name: cells[start:stop] for name, cells in table.columns.items()}
    lines = None if table.lines is None else table.lines[start:stop]
    return replace(table, columns=columns, rows=min(stop, table.rows) - start, lines=lines)


def joined(parts: list[RawTable]) -> RawTable:
    if len(parts) == 1:
        return parts[0]
    columns: dict[str, Cells] = {}
    for name in dict.fromkeys(name for part in parts for name in part.columns):
        pieces = [part.columns[name] if name in part.columns else [None] * part.rows for part in parts]
        series = [piece for piece in pieces if isinstance(piece, pl.Series)]
        if len(series) == len(pieces):
            columns[name] = pl.concat(series, rechunk=False)
        else:
            columns[name] = [cell for piece in pieces for cell in listed(piece)]
    lines = np.concatenate([np.asarray(part.lines, np.int64) for part in parts])
    return replace(parts[-1], columns=columns, rows=len(lines), lines=lines)
