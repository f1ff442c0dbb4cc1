"""The store's database: its settings, state, batches, labelled rows, models and decisions.

It has a rollback journal and not a write-ahead log, which could not even be read on a full disk.
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from fitwright.errors import InputError, StorageError
from fitwright.monitoring.history import ACCEPTED, DISCARDED, HELD, BatchRecord, Event, ModelRecord, State
from fitwright.operate.database import Database
from fitwright.operate.row_form import Row

FORMAT = 1
WAIT_SECONDS = 120
CHUNK_ROWS = 5000  # are read at a time, so that writers never wait long
LAST = 2**62
# Until changed pages spill from memory, which is at 200 MB here, a long write does not stop others from reading.
_SETUP = "PRAGMA synchronous = EXTRA; PRAGMA cache_spill = 50000;"
_TABLES = f"""
PRAGMA user_version = {FORMAT};
CREATE TABLE documents (name TEXT PRIMARY KEY, body BLOB NOT NULL);
CREATE TABLE batches (number INTEGER PRIMARY KEY, state TEXT NOT NULL, digest TEXT NOT NULL, body BLOB NOT NULL);
CREATE TABLE models (version INTEGER PRIMARY KEY, body BLOB NOT NULL);
CREATE TABLE decisions (number INTEGER PRIMARY KEY, body BLOB NOT NULL);
CREATE TABLE rows (
    number INTEGER PRIMARY KEY, place INTEGER NOT NULL, key BLOB NOT NULL, batch INTEGER NOT NULL,
    version INTEGER NOT NULL, digest BLOB NOT NULL, cells BLOB NOT NULL
);
CREATE INDEX batches_by_state ON batches (state);
CREATE INDEX batches_by_digest ON batches (digest);
CREATE INDEX rows_by_place ON rows (place);
CREATE INDEX corrections ON rows (place) WHERE number != place;
CREATE INDEX rows_by_key ON rows (key);
CREATE INDEX rows_by_batch ON rows (batch);
CREATE INDEX rows_by_digest ON rows (digest, place);
"""


class Overtaken(Exception):
    """A person changed the store while a cycle was deciding."""


class Latest(NamedTuple):
    """What a key stands for now."""

    place: int
    version: int
    cells: bytes
    is_held: bool


@dataclass(frozen=True)
class StoredRows:
    """Oldest first."""

    rows: list[Row]
    places: list[int]
    versions: list[int]  # that answered them, or were serving when they came

    def __len__(self) -> int:
        return len(self.rows)


class Ledger:
    """Rows are only ever added. A correction is a later row with the `place` of the first."""

    def __init__(self, path: Path | None, is_new: bool = False) -> None:
        self._path = path
        self.database = Database(path, _SETUP + _TABLES * is_new, WAIT_SECONDS, is_new)
        self.transaction = self.database.transaction
        if (found := self.database.read("PRAGMA user_version")[0][0]) > FORMAT:
            raise InputError(
                f"{path} is in format {found}, and this fitwright reads up to {FORMAT}. "
                "It was made by a newer release: upgrade fitwright."
            )

    def _decoded[Document](self, body: bytes, kind: type[Document]) -> Document:
        try:
            return msgspec.json.decode(body, type=kind)
        except (msgspec.MsgspecError, TypeError) as error:
            raise StorageError(f"{self._path} is damaged ({error}). Restore it from a copy.") from None

    def _all[Document](self, kind: type[Document], query: str, *values: Any) -> list[Document]:
        return [self._decoded(body, kind) for (body,) in self.database.read(query, *values)]

    def document[Document](self, name: str, kind: type[Document]) -> Document:
        found = self.database.read("SELECT body FROM documents WHERE name = ?", name)
        return self._decoded(found[0][0] if found else b"", kind)

    def put_document(self, name: str, document: object) -> None:
        self.database.write("INSERT OR REPLACE INTO documents VALUES (?, ?)", name, msgspec.json.encode(document))

    def state(self) -> State:
        return self.document("state", State)

    def change(self, old: State, new: State, *events: Event) -> State:
        """With its reasons, and only if the state is still the one that they were about."""
        new = replace(new, revision=old.revision + 1)
        with self.transaction():
            if self.state().revision != old.revision:
                raise Overtaken
            self.put_document("state", new)
            self.record(*events)
            if not (champion := self.model(new.champion)).has_served:
                self.put_model(replace(champion, has_served=True))
        return new

    def record(self, *events: Event) -> None:
        bodies = [(msgspec.json.encode(replace(event, time=time.time())),) for event in events]
        self.database.write_many("INSERT INTO decisions (body) VALUES (?)", bodies)

    def decisions(self, after: int = 0) -> list[Event]:
        return self._all(Event, "SELECT body FROM decisions WHERE number > ? ORDER BY number", after)

    def last(self, table: str) -> int:
        """The highest number in it, or 0."""
        return self.database.read(f"SELECT coalesce(max(rowid), 0) FROM {table}")[0][0]

    def put_model(self, record: ModelRecord) -> None:
        self.database.write("INSERT OR REPLACE INTO models VALUES (?, ?)", record.version, msgspec.json.encode(record))

    def models(self) -> list[ModelRecord]:
        return self._all(ModelRecord, "SELECT body FROM models ORDER BY version")

    def model(self, version: int) -> ModelRecord:
        if not (
            0 < version < LAST
            and (found := self._all(ModelRecord, "SELECT body FROM models WHERE version = ?", version))
        ):
            raise InputError(f"The store has no version {version}. Its versions run from 1 to {self.last('models')}.")
        return found[0]

    def put_batch(self, batch: BatchRecord) -> None:
        fields = batch.number, batch.state, batch.digest, msgspec.json.encode(batch)
        self.database.write("INSERT OR REPLACE INTO batches VALUES (?, ?, ?, ?)", *fields)

    def has_batch(self, digest: str) -> bool:
        return bool(self.database.read("SELECT 1 FROM batches WHERE digest = ? AND state != ?", digest, DISCARDED))

    def batches(self, *states: str, most: int = LAST) -> list[BatchRecord]:
        """The latest, oldest first."""
        chosen = f"WHERE state IN {_marks(states)}" if states else ""
        return self._all(BatchRecord, f"SELECT body FROM batches {chosen} ORDER BY number DESC LIMIT ?", *states, most)[
            ::-1
        ]

    def batch(self, number: int) -> BatchRecord:
        if not (
            0 < number < LAST and (found := self._all(BatchRecord, "SELECT body FROM batches WHERE number = ?", number))
        ):
            raise InputError(f"The store has no batch {number}. fitwright store history lists those that are held.")
        return found[0]

    def put_rows(self, rows: Iterable[tuple[int, int, bytes, int, int, bytes, bytes]]) -> None:
        """Each is in the order of the table's columns."""
        self.database.write_many("INSERT INTO rows VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    def _rows_with(self, fields: str, column: str, values: Sequence[bytes], state: str) -> Iterator[Any]:
        for start in range(0, len(values), 500):
            some = values[start : start + 500]
            query = f"""SELECT {fields} FROM rows JOIN batches ON batches.number = batch
                WHERE rows.{column} IN {_marks(some)} AND state {state} ORDER BY rows.number"""
            yield from self.database.read(query, *some)

    def latest_by_key(self, keys: Sequence[bytes]) -> dict[bytes, Latest]:
        found = self._rows_with(f"key, place, version, cells, state = '{HELD}'", "key", keys, f"!= '{DISCARDED}'")
        return {key: Latest(*rest) for key, *rest in found}

    def keys_by_digest(self, digests: Sequence[bytes]) -> dict[bytes, bytes]:
        return dict(self._rows_with("rows.digest, key", "digest", digests, f"!= '{DISCARDED}'"))

    def discarded_cells(self, keys: Sequence[bytes]) -> dict[bytes, list[bytes]]:
        found: dict[bytes, list[bytes]] = {}
        for key, cells in self._rows_with(
            "key, cells", "key", keys if self.batches(DISCARDED, most=1) else (), f"= '{DISCARDED}'"
        ):
            found.setdefault(key, []).append(cells)
        return found

    def batch_rows(self, batch: int, most: int = LAST) -> list[Row]:
        """Spread evenly over the batch, if it has more."""
        step = -(-self.batch(batch).rows // most) or 1
        return self._all(list, "SELECT cells FROM rows WHERE batch = ? AND number % ? = 0 ORDER BY number", batch, step)

    def largest_row(self, batch: int, at: int) -> Row:
        """By the size of the number in this cell."""
        query = "SELECT cells FROM rows WHERE batch = ? ORDER BY abs(json_extract(CAST(cells AS TEXT), ?)) DESC LIMIT 1"
        return self._all(list, query, batch, f"$[{at}]")[0]

    def count_rescued(self) -> int:
        """Rows that are accepted only as they were sent again, and not as they first came."""
        query = f"""SELECT count(DISTINCT later.place) FROM rows AS later INDEXED BY corrections
            JOIN rows AS first ON first.number = later.place WHERE later.number != later.place
            AND (SELECT state FROM batches WHERE number = later.batch) = '{ACCEPTED}'
            AND (SELECT state FROM batches WHERE number = first.batch) != '{ACCEPTED}'"""
        return self.database.read(query)[0][0]

    def last_place(self) -> int:
        return next(iter(self.rows(most=1).places), 0)

    def rows(
        self,
        after: int = 0,
        through: int = LAST,
        most: int = LAST,
        states: Sequence[str] = (ACCEPTED,),
        without_twins: bool = False,
    ) -> StoredRows:
        """The latest in these places, each as it was last corrected. A twin repeats a row at or before `after`."""
        counts = f"(SELECT state FROM batches WHERE number = {{}}.batch) IN {_marks(states)}"
        query = f"""SELECT place, version, cells FROM rows AS one INDEXED BY rows_by_place
            WHERE place > ? AND place <= ? AND {counts.format("one")}
            AND NOT EXISTS (SELECT 1 FROM rows AS later INDEXED BY rows_by_place
                WHERE later.place = one.place AND later.number > one.number AND {counts.format("later")})
            AND (NOT ? OR NOT EXISTS (SELECT 1 FROM rows AS twin WHERE twin.digest = one.digest AND twin.place <= ?))
            ORDER BY place DESC LIMIT ?"""
        found = StoredRows([], [], [])
        while wanted := min(most - len(found), CHUNK_ROWS):
            chunk = self.database.read(query, after, through, *states, *states, without_twins, after, wanted)
            found.places.extend(place for place, _, _ in chunk)
            found.versions.extend(version for _, version, _ in chunk)
            found.rows.extend(self._decoded(b"[%b]" % b",".join(cells for _, _, cells in chunk), list))
            if len(chunk) < wanted:
                break
            through = chunk[-1][0] - 1
        return StoredRows(found.rows[::-1], found.places[::-1], found.versions[::-1])

    def forget(self, kept_rows: int) -> None:
        """For a ledger in memory, which must not grow without end."""
        self.database.write("DELETE FROM rows WHERE number <= ?", self.last("rows") - kept_rows)
        self.database.write("DELETE FROM batches WHERE number < (SELECT min(batch) FROM rows)")


def _marks(values: Sequence[object]) -> str:
    return f"({','.join('?' * len(values))})"
