"""Rows from the body of a request, and answers as the body of a response: JSON, CSV or Arrow."""

import io
import json
import tempfile
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fitwright.data.frames import from_polars, from_records
from fitwright.data.raw import RawTable, ReadOptions
from fitwright.data.sources import joined, read_batches
from fitwright.data.spelling import listing
from fitwright.data.writing import delimited_bytes
from fitwright.errors import InputError
from fitwright.serving.arrow_body import read_arrow
from fitwright.serving.refusals import Refusal

JSON, CSV = "application/json", "text/csv"
ARROW_STREAM, ARROW_FILE = "application/vnd.apache.arrow.stream", "application/vnd.apache.arrow.file"
REQUEST = "the request"
MOST_DEPTH = 16
MOST_ROWS, MOST_OTHER_ROWS, MOST_CELLS = 100_000, 1_000_000, 20_000_000
_FORMATS = {
    **{name: name for name in (JSON, CSV, ARROW_STREAM, ARROW_FILE)},
    **dict.fromkeys(("application/csv", "text/tab-separated-values"), CSV),
    **dict.fromkeys(("application/x-arrow", "application/arrow", "application/vnd.apache.arrow"), ARROW_STREAM),
}
# What curl and others send when they are told nothing.
_UNSTATED = ("", "application/x-www-form-urlencoded", "application/octet-stream", "text/plain")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_PACKED = (b"\x1f\x8b", b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0")


def format_of(content_type: str) -> str:
    stated = content_type.partition(";")[0].strip().lower()
    if stated not in _FORMATS and stated not in _UNSTATED:
        raise Refusal(415, f"The Content-Type must be {JSON}, {CSV} or {ARROW_STREAM}.")
    return _FORMATS.get(stated, JSON)


def wanted_format(accept: str, sent: str) -> str:
    """The first that is accepted by name, or else the one that was sent."""
    named = (_FORMATS.get(part.partition(";")[0].strip().lower()) for part in accept.split(","))
    return next(filter(None, named), sent)


def parsed(body: bytes) -> Any:
    """NaN is let through as a gap, since Python's own encoder writes it."""
    if body.count(b"[") + body.count(b"{") > MOST_DEPTH:
        marks = np.frombuffer(body.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_STRUCTURE), np.uint8)
        brackets = marks[(marks != 34) & ~np.logical_xor.accumulate(marks == 34)]
        # "[" and "{" have their second bit set, and the closing ones do not.
        if np.cumsum((brackets & 2).astype(np.int8) - 1, dtype=np.int32).max(initial=0) > MOST_DEPTH:
            raise Refusal(400, f"The body is nested more than {MOST_DEPTH} deep. Send each row as a flat object.")
    try:
        return json.loads(body)
    except (ValueError, RecursionError) as error:
        where = f" at character {error.pos + 1:,}" if isinstance(error, json.JSONDecodeError) else ""
        raise Refusal(400, f"The body is not valid JSON{where}. For CSV, send Content-Type: {CSV}.") from None


def other_tables(document: Any, names: Collection[str]) -> dict[str, Any]:
    """Those of these that a request brings beside its rows: each a list of objects, or a list of such lists."""
    found: dict[str, Any] = {}
    for name in (name for name in names if isinstance(document, dict) and document.get(name) is not None):
        if not isinstance(given := document[name], list):
            raise InputError(f'"{name}" must be a list of objects, as "rows" is.')
        parts = given if given and all(isinstance(each, list) for each in given) else [given]
        for part in parts:
            check_size(len(part), len(set().union(*(each for each in part if isinstance(each, dict)))), MOST_OTHER_ROWS)
        tables = [from_records(part, f'"{name}"') for part in parts]
        found[name] = tables[0] if len(tables) == 1 else tables
    return found


def records_of(document: Any) -> list[dict[str, Any]]:
    if not isinstance(document, dict) or not isinstance(records := document.get("rows"), list):
        raise InputError('The body must be an object with a list of rows: {"rows": [{"column": value}]}.')
    check_size(len(records), 0)
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise InputError(f"Row {number} is not an object of column names and values.")
    return records


def check_size(rows: int, columns: int, most_rows: int = MOST_ROWS) -> None:
    if rows > most_rows or rows * columns > MOST_CELLS:
        limit = f"{most_rows:,} rows" if rows > most_rows else f"{MOST_CELLS:,} cells"
        raise Refusal(413, f"The request is over the limit of {limit}. Send the rows in parts.")


def table_of(records: list[dict[str, Any]], needed: Sequence[str], excusing: Collection[str] = ()) -> RawTable:
    """Each row must have the `needed` columns, unless it has one of the `excusing` ones."""
    check_size(len(records), len(set().union(*records)))
    raw = from_records(records, REQUEST)
    keys = {name: raw.match(name, needed) or name for name in needed}
    wanted, excuses = set(keys.values()), {raw.match(name) for name in excusing}
    for number, record in enumerate(records, 1):
        if not record.keys() >= wanted and excuses.isdisjoint(record):
            absent = [name for name, key in keys.items() if key not in record]
            noun, them = ("column", "it") if len(absent) == 1 else ("columns", "them")
            hint = "" if raw.has(absent[0]) else raw.suggestion(absent[0], needed)
            raise InputError(
                f"Row {number} lacks the {noun} {listing(absent, most=50)}, which the model needs. "
                f"Add {them}, as null where the value is unknown. {hint if hint.startswith('Did') else ''}"
            )
    return raw


def file_table(body: bytes, sent: str, options: ReadOptions, expect: Sequence[str]) -> RawTable:
    if sent != CSV:
        return from_polars(read_arrow(body, MOST_ROWS, MOST_CELLS), REQUEST)
    if body.startswith(_PACKED):  # a small one could unpack to any size
        raise Refusal(415, "The body is not text. Send CSV as it is, or use Arrow.")
    parts, rows = [], 0
    try:
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, REQUEST)).write_bytes(body)
            for part in read_batches(path, options, expect, MOST_ROWS + 1):
                parts.append(part)
                check_size(rows := rows + part.rows, len(part.columns))
    except OSError:
        raise Refusal(507, "The server has no room on disk for a CSV body. Send JSON or Arrow.") from None
    return replace(joined(parts), name=REQUEST)


def file_bytes(frame: pl.DataFrame, wanted: str) -> bytes:
    if wanted == CSV:
        return delimited_bytes(frame, ",", True)
    written, oldest = io.BytesIO(), pl.CompatLevel.oldest()
    (frame.write_ipc if wanted == ARROW_FILE else frame.write_ipc_stream)(written, compat_level=oldest)
    return written.getvalue()
