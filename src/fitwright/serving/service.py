"""Serving a model that predicts a target, and the store behind it."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fitwright.api.model import Model
from fitwright.api.options import reading_options
from fitwright.data.raw import RawTable, ReadOptions
from fitwright.errors import InputError, StorageError
from fitwright.monitoring.drift import Drift
from fitwright.monitoring.history import History, LiveLoss
from fitwright.operate import founding
from fitwright.operate.adding import Receipt, add_rows
from fitwright.operate.folder import Folder
from fitwright.operate.watching import live_drift, live_loss
from fitwright.serving.bodies import check_size
from fitwright.serving.host import Answered, Host, Served, version_of

NO_STORE = "This server has no store, so labels count towards its live loss and are lost when it stops."
FOLLOW_SECONDS, PRUNE_SECONDS = 0.25, 5.0
ANSWER_CELLS = 4  # an answer is held in several forms, so its cells count this many times towards the limit


@dataclass(frozen=True)
class Snapshot:
    history: History
    loss: LiveLoss
    drift: Drift | None


class Service(Host):
    def __init__(self, source: Model | Path, is_as_saved: bool) -> None:
        """`source` is a model, or the folder of a store."""
        self._looking, self._seen = threading.Lock(), dict[str, tuple[Any, float, Any]]()
        if isinstance(source, Model):
            self.folder, self._file_version = founding.in_memory(source._core), version_of(source, is_as_saved)
        else:
            self.folder, self._file_version = Folder.open(source), ""
        super().__init__(source._file if isinstance(source, Model) else self.folder.path)
        self.has_store, form = self.folder.path is not None, self.folder.form
        # The first model's, so that no promotion changes what a client must send.
        self.columns = tuple(each for each in form.columns if each.name in (*form.needed, *form.leaks))
        # With a connection of its own, feedback that waits for another writer holds nothing else up.
        self._writing = Folder.open(self.folder.path) if self.folder.path else self.folder
        self.served = self._ready(self.folder.ledger.state().champion)

    def _ready(self, number: int) -> Served:
        """Its first answers load compiled code, which no request should wait for."""
        model = Model(self.folder.model(number))
        for rows in (1, 200):
            model.predict({name: [None] * rows for name in model.columns})
        if sides := model._core.sides:
            counts = {"events": len(sides.logs), "lookup": len(sides.lookups)}
            others: dict[str, Any] = {name: [[]] * count for name, count in counts.items() if count}
            model.predict([], links=[] if sides.links else None, **others)
        self.blank = model.predict([])
        return Served(number, self._file_version or str(number), model)

    def follow_champion(self) -> None:
        if (champion := self.folder.ledger.state().champion) != self.served.number:
            self.served = self._ready(champion)
            self.say(f"Now serving version {champion}.")

    def close(self) -> None:
        self.folder.close()
        self._writing.close()

    def chores(self) -> list[tuple[Callable[[], None], float]]:
        return [(self.follow_champion, FOLLOW_SECONDS), (self.folder.prune_log, PRUNE_SECONDS)]

    def predict(self, served: Served, raw: RawTable, reading: dict[str, Any]) -> Answered:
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
