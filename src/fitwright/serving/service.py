"""What the routes share: the model that is serving, and the store behind it."""

import hashlib
import os
import re
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from fitwright.api.model import Model
from fitwright.api.options import reading_options
from fitwright.api.store import Store
from fitwright.api.verbs import opened
from fitwright.data.raw import RawTable, ReadOptions
from fitwright.errors import InputError, StorageError
from fitwright.monitoring.drift import Drift
from fitwright.monitoring.history import History, LiveLoss
from fitwright.operate import founding
from fitwright.operate.adding import Receipt, add_rows
from fitwright.operate.folder import Folder
from fitwright.operate.watching import live_drift, live_loss
from fitwright.reports.words import printable
from fitwright.serving.bodies import check_size
from fitwright.serving.metrics import Metrics

NO_STORE = "This server has no store, so labels count towards its live loss and are lost when it stops."
COMPLAINT_SECONDS = 60
ANSWER_CELLS = 4  # an answer is held in several forms, so its cells count this many times towards the limit


@dataclass(frozen=True)
class Served:
    """A request takes this once, so that a swap never gives it parts of two models."""

    number: int
    version: str
    model: Model


@dataclass(frozen=True)
class Snapshot:
    history: History
    loss: LiveLoss
    drift: Drift | None


class Service:
    def __init__(self, source: Any) -> None:
        self.metrics, self._complaints = Metrics(), dict[str, float]()
        self._looking, self._seen = threading.Lock(), dict[str, tuple[Any, float, Any]]()
        is_path = isinstance(source, str | os.PathLike)
        if isinstance(source, Store) or (is_path and Path(source).expanduser().is_dir()):
            self.folder = Folder.open(source if is_path else source._folder.path)
            file, self._file_version = self.folder.path, ""
        else:
            model = opened(source)
            self.folder, file = founding.in_memory(model._core), model._file
            record = model._core.record
            made = file.read_bytes() if is_path and file else f"{record.fingerprint}{record.seconds}".encode()
            self._file_version = hashlib.sha256(made).hexdigest()[:12]
        self.name = re.sub(r"[^\w.-]+", "_", file.name.removesuffix(".fw"), flags=re.ASCII) if file else "model"
        self.has_store = self.folder.path is not None
        # With a connection of its own, feedback that waits for another writer holds nothing else up.
        self._writing = Folder.open(self.folder.path) if self.folder.path else self.folder
        self.served = self._ready(self.folder.ledger.state().champion)

    def _ready(self, number: int) -> Served:
        """Its first answers load compiled code, which no request should wait for."""
        model = Model(self.folder.model(number))
        for rows in (1, 200):
            model.predict({name: [None] * rows for name in model.columns})
        return Served(number, self._file_version or str(number), model)

    def follow_champion(self) -> None:
        if (champion := self.folder.ledger.state().champion) != self.served.number:
            self.served = self._ready(champion)
            self.say(f"Now serving version {champion}.")

    def close(self) -> None:
        self.folder.close()
        self._writing.close()

    def say(self, text: str) -> None:
        with suppress(OSError, ValueError):  # its log may be on a full disk
            print(printable(text), file=sys.stderr, flush=True)

    def complain(self, error: Exception) -> None:
        """A lasting fault is told once a minute."""
        now, kind = time.monotonic(), type(error).__name__
        if now - self._complaints.get(kind, -COMPLAINT_SECONDS) >= COMPLAINT_SECONDS:
            self._complaints[kind] = now
            self.say(str(error) if isinstance(error, InputError) else repr(error))

    def predict(
        self, served: Served, raw: RawTable, reading: dict[str, Any]
    ) -> tuple[pl.DataFrame, list[dict[str, Any]]]:
        """The answers as a frame and as rows. Only the rows have their `id` and `version`."""
        check_size(raw.rows, ANSWER_CELLS * (len(served.model._core.meaning.outputs) + 3))
        frame = served.model.predict(raw, **reading)
        answers, ids = frame.to_dicts(), list[Any]()
        try:
            ids = self.folder.log.write(raw, reading_options(reading), served.number, answers)
        except StorageError as error:  # an answer matters more than its record
            self.metrics.unlogged.inc(raw.rows)
            self.complain(error)
        self.metrics.answered(raw.rows)
        pairs = zip(ids or [None] * raw.rows, answers, strict=True)
        return frame, [{"id": each, "version": served.version, **answer} for each, answer in pairs]

    def feedback(self, raw: RawTable, options: ReadOptions) -> Receipt:
        receipt = add_rows(self._writing, raw, options, "feedback")
        self.metrics.labels.inc(receipt.added + receipt.corrected)
        if not self.has_store:
            self.folder.ledger.forget(founding.ROWS_IN_MEMORY)
            receipt.notes.append(NO_STORE)
        return receipt

    def snapshot(self, stale_seconds: float = 0) -> Snapshot:
        """Each part is worked out anew only if what it rests on has changed, and it is older than this."""
        folder, number = self.folder, self.served.number

        def latest(name: str, basis: Any, work: Any) -> Any:
            old_basis, when, value = self._seen.get(name, ((None, None), 0.0, None))
            if old_basis[0] != number or (old_basis[1] != basis and time.monotonic() - when >= stale_seconds):
                self._seen[name] = (number, basis), time.monotonic(), (value := work(folder, number))
            return value

        with self._looking:
            history = folder.history()
            loss = latest("loss", (folder.ledger.last("rows"), history.state.revision), live_loss)
            try:
                return Snapshot(history, loss, latest("drift", self.metrics.rows, live_drift))
            except InputError as error:
                self.complain(error)
                return Snapshot(history, loss, None)
