"""What was asked and answered, kept for a while so that a label can be sent with an id alone.

It is a database of its own, so that no long write to the ledger stalls a request. A commit survives the end of the
process at once, and a loss of power after the next checkpoint.
"""

import json
import re
import secrets
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fitwright.data.cells import listed, plain
from fitwright.data.raw import RawTable, ReadOptions
from fitwright.operate.database import Database
from fitwright.operate.row_form import Row, RowForm, key_text

RECORD_ROWS, PRUNED_ROWS = 200, 500
USUAL_LETTERS, MOST_LETTERS = 100, 1000  # in a cell, which is cut only where they are longer than usual
WAIT_SECONDS = 2
_ID = re.compile(r"p([0-9a-f]{12})-(\d{1,15})-(\d{1,3})")
# `last` counts the rows so far, so the limit on rows is a range of it.
_SETUP = """
PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 8000000;
CREATE TABLE IF NOT EXISTS predictions (
    last INTEGER PRIMARY KEY, secret TEXT NOT NULL, time REAL NOT NULL, version INTEGER NOT NULL,
    spelling TEXT NOT NULL, cells TEXT NOT NULL, answers TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS keys (key TEXT PRIMARY KEY, last INTEGER NOT NULL, id TEXT NOT NULL) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS keys_by_age ON keys (last);
"""
_INSERT = "INSERT INTO predictions VALUES ((SELECT coalesce(max(last), 0) + ? FROM predictions), ?, ?, ?, ?, ?, ?)"


@dataclass(frozen=True)
class Asked:
    """A row as it was sent, with a cell for each of the form's inputs."""

    version: int
    spelling: str  # how its request was to be read
    cells: Row


def is_id(cell: object) -> bool:
    return isinstance(cell, str) and _ID.fullmatch(cell.strip()) is not None


def _as_json(cell: Any) -> Any:
    return value if isinstance(value := plain(cell), int | float | None) else str(value)


def _cut_short(cell: Any) -> Any:
    return value[:MOST_LETTERS] if isinstance(value := _as_json(cell), str) else value


_encode = json.JSONEncoder(separators=(",", ":"), default=_as_json, skipkeys=True).encode


class PredictionLog:
    def __init__(self, path: Path | None, form: RowForm) -> None:
        self.database, self._form = Database(path, _SETUP, WAIT_SECONDS, is_new=True), form

    def write(self, raw: RawTable, options: ReadOptions, version: int, answers: Sequence[dict[str, Any]]) -> list[str]:
        """Gives an id for each row. Columns that the store does not know are not kept."""
        found, blank = self._form.found_in(raw), [None] * raw.rows
        rows = list(
            zip(
                *(listed(raw.columns[found[name]]) if name in found else blank for name in self._form.inputs),
                strict=True,
            )
        )
        spelling = _encode([raw.separator, options.decimal, options.date_order, options.missing])
        secret, now, ids = secrets.token_hex(6), time.time(), []
        for start in range(0, len(rows), RECORD_ROWS):  # each by itself, so that other requests come in between
            some, answered = rows[start : start + RECORD_ROWS], _encode(answers[start : start + RECORD_ROWS])
            if len(cells := _encode(some)) > MOST_LETTERS + USUAL_LETTERS * len(some) * len(self._form.inputs):
                cells = _encode([list(map(_cut_short, row)) for row in some])
            with self.database.transaction():
                last = self.database.write(_INSERT, len(some), secret, now, version, spelling, cells, answered)
                ids += [f"p{secret}-{last}-{row}" for row in range(len(some))]
                if self._form.key in found:
                    keys = (key_text(row[self._form.inputs.index(self._form.key)]) for row in some)
                    named = [
                        (key[:MOST_LETTERS], last, each) for key, each in zip(keys, ids[start:], strict=True) if key
                    ]
                    self.database.write_many("INSERT OR REPLACE INTO keys VALUES (?, ?, ?)", named)
        return ids

    def find(self, ids: Iterable[str]) -> dict[str, Asked]:
        """Those that are still kept."""
        wanted: dict[tuple[int, str], list[tuple[str, int]]] = {}
        for each in ids:
            if parts := _ID.fullmatch(each):
                wanted.setdefault((int(parts[2]), parts[1]), []).append((each, int(parts[3])))
        found, query = {}, "SELECT version, spelling, cells FROM predictions WHERE last = ? AND secret = ?"
        for record, places in wanted.items():
            for version, spelling, cells in self.database.read(query, *record):
                rows = json.loads(cells)
                found.update({each: Asked(version, spelling, rows[at]) for each, at in places if at < len(rows)})
        return found

    def ids_of(self, keys: Iterable[str]) -> dict[str, str]:
        """Of the last prediction for each key that has one."""
        return {key: found for key in keys for (found,) in self.database.read("SELECT id FROM keys WHERE key = ?", key)}

    def latest(self, most: int) -> list[Asked]:
        query = "SELECT version, spelling, cells FROM predictions WHERE last > (SELECT max(last) FROM predictions) - ?"
        records = self.database.read(query, most)
        return [Asked(version, spelling, row) for version, spelling, cells in records for row in json.loads(cells)][
            -most:
        ]

    def everything(self) -> Iterator[tuple[str, float, Asked, dict[str, Any]]]:
        """Each row's id, time, cells and answer."""
        last = 0
        while records := self.database.read("SELECT * FROM predictions WHERE last > ? ORDER BY last LIMIT 500", last):
            for last, secret, moment, version, spelling, cells, answers in records:
                for at, (row, answer) in enumerate(zip(json.loads(cells), json.loads(answers), strict=True)):
                    yield f"p{secret}-{last}-{at}", moment, Asked(version, spelling, row), answer

    def prune(self, days: float, rows: int) -> None:
        """A little at a time, so that no request waits for it."""
        oldest = f"SELECT last, time FROM predictions WHERE last < (SELECT min(last) FROM predictions) + {PRUNED_ROWS}"
        newest = self.database.read("SELECT coalesce(max(last), 0) FROM predictions")[0][0]
        expiry = time.time() - days * 86400
        while old := [last for last, moment in self.database.read(oldest) if last <= newest - rows or moment < expiry]:
            with self.database.transaction():
                for table in ("predictions", "keys"):
                    self.database.write(f"DELETE FROM {table} WHERE last <= ?", old[-1])
            time.sleep(0.002)


def in_form(form: RowForm, asked: Sequence[Asked]) -> list[list[Any]]:
    """The inputs of each, read as its request was."""
    groups: dict[str, list[int]] = {}
    for at, each in enumerate(asked):
        groups.setdefault(each.spelling, []).append(at)
    rows: list[list[Any]] = [[] for _ in asked]
    for spelling, places in groups.items():
        separator, decimal, date_order, missing = json.loads(spelling)
        columns = dict(zip(form.inputs, map(list, zip(*(asked[at].cells for at in places), strict=True)), strict=True))
        raw = RawTable("the prediction log", columns, len(places), separator=separator)
        cells = form.input_cells(
            raw, ReadOptions(decimal=decimal, date_order=date_order, missing=tuple(missing)), False
        )
        for at, row in zip(places, zip(*cells, strict=True), strict=True):
            rows[at] = list(row)
    return rows
