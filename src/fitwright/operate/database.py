"""One SQLite connection that threads share, whose failures are told in words."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from fitwright.errors import StorageError

_REMEDIES = {
    "FULL": "Free some space on its disk, and try again.",
    "IOERR": "Its disk may be full. Free some space, and try again.",
    "BUSY": "Another program has been writing to it for a long time. Try again.",
    "READONLY": "Make its folder writable.",
    "CANTOPEN": "Check that its folder is there and writable, and that its disk is not full.",
}


class Database:
    def __init__(self, path: Path | None, setup: str, wait_seconds: float, is_new: bool = False) -> None:
        """Without a path it is in memory."""
        self._name, self._lock = "memory" if path is None else str(path), threading.RLock()
        address = "file::memory:" if path is None else f"{path.absolute().as_uri()}?mode={'rwc' if is_new else 'rw'}"
        with self._explained():
            self._connection = sqlite3.connect(
                address, timeout=wait_seconds, isolation_level=None, check_same_thread=False, uri=True
            )
            self._connection.executescript(f"PRAGMA trusted_schema = OFF; PRAGMA temp_store = MEMORY; {setup}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except sqlite3.ProgrammingError as error:
                raise StorageError(f"Cannot use {self._name}: {error} If it was closed, open it again.") from error
            except sqlite3.DatabaseError as error:
                kind = getattr(error, "sqlite_errorname", "_").split("_")[1]
                remedy = _REMEDIES.get(kind, "It is damaged, or is not a store's. Restore it from a copy.")
                raise StorageError(f"Cannot use {self._name}: {error}. Nothing was lost. {remedy}") from error

    def read(self, query: str, *values: Any) -> list[Any]:
        with self._explained():
            return self._connection.execute(query, values).fetchall()

    def write(self, query: str, *values: Any) -> int:
        """Gives the number of the row, if one was inserted."""
        with self._explained():
            return self._connection.execute(query, values).lastrowid or 0

    def write_many(self, query: str, rows: Iterable[Sequence[Any]]) -> None:
        with self._explained():
            self._connection.executemany(query, rows)

    @contextmanager
    def transaction(self, kind: str = "IMMEDIATE") -> Iterator[None]:
        """All or nothing. One inside another is part of the outer one."""
        with self._explained():
            if self._connection.in_transaction:
                yield
                return
            self._connection.execute(f"BEGIN {kind}")
            try:
                yield
                self._connection.commit()
            except BaseException:
                with suppress(sqlite3.Error):
                    self._connection.rollback()
                raise

    def close(self) -> None:
        with self._lock:
            self._connection.close()
