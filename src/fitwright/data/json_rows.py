"""JSON Lines, and a JSON list of objects, as raw tables."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from fitwright.data.encoding import text_pieces
from fitwright.data.frames import from_records
from fitwright.data.raw import RawTable
from fitwright.errors import InputError


def read_json(path: Path, encoding: str, expect: Sequence[str]) -> Iterator[RawTable]:
    keys: Sequence[str] = ()
    for index, (records, lines) in enumerate(_records(path, encoding)):
        table = from_records(records, path.name, keys)
        if index == 0 and not all(map(table.has, expect)):
            # Writers often leave out a key whose value is unknown, so it may first appear much later.
            every = (key for later, _ in _records(path, encoding) for record in later for key in record)
            table = from_records(records, path.name, list(dict.fromkeys(every)))
        keys = table.names
        yield replace(table, lines=np.array(lines))


def _records(path: Path, encoding: str) -> Iterator[tuple[list[dict[str, Any]], list[int]]]:
    pieces = text_pieces(path, encoding)
    first = next(pieces, "").rstrip(" ")
    if not first or first.isspace():
        raise InputError(f"{path.name} is empty. Give one JSON object on each line.")
    if first.lstrip().startswith("["):
        records = _decode("".join([first, *pieces]), path, 1)
        yield (
            [_checked(record, path, row) for row, record in enumerate(records, 1)],
            list(range(1, len(records) + 1)),
        )
        return
    start = 1
    for piece in chain([first], pieces):
        texts = piece.split("\n")[:-1]
        lines = [line for line, text in enumerate(texts, start) if text.strip()]
        yield [_checked(_decode(texts[line - start], path, line), path, line) for line in lines], lines
        start += len(texts)


def _decode(text: str, path: Path, line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line, problem = line + error.lineno - 1, f"is not valid JSON at character {error.colno}"
    except RecursionError, ValueError:
        problem = "is nested too deeply or holds too long a number"
    raise InputError(f"Line {line} of {path.name} {problem}. Give one flat JSON object on each line.")


def _checked(record: Any, path: Path, row: int) -> dict[str, Any]:
    if not isinstance(record, dict):
        raise InputError(
            f"Row {row} of {path.name} is not a JSON object. Give each row as an object of names and values."
        )
    return record
