"""An open store: a ledger, a prediction log, and model files that never change."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from fitwright.data.writing import sync_folder
from fitwright.errors import InputError, StorageError
from fitwright.model import file
from fitwright.model.model import Model
from fitwright.monitoring.history import History
from fitwright.operate.database import Database
from fitwright.operate.ledger import Ledger
from fitwright.operate.policy import Policy
from fitwright.operate.prediction_log import PredictionLog
from fitwright.operate.row_form import RowForm
from fitwright.problem.problem import Budget, Problem

LEDGER, LOG, LOCK, MODELS = "store.sqlite", "predictions.sqlite", "update.lock", "models"
KEPT_CHALLENGERS = 10
CACHED_MODELS = 4


@dataclass(frozen=True)
class Charter:
    """What is fixed when a store is made."""

    criterion: str
    problem: Problem  # as it applies to rows in the store's form
    budget: Budget
    form: RowForm


class Folder:
    def __init__(self, path: Path | None, ledger: Ledger, only_model: Model | None = None) -> None:
        """Without a path it is in memory, and has one model."""
        self.path, self.ledger, self._only_model = path, ledger, only_model
        self.charter = ledger.document("charter", Charter)
        self.form = self.charter.form
        self.model = lru_cache(CACHED_MODELS)(self._load)

    @classmethod
    def open(cls, given: str | os.PathLike[str]) -> Folder:
        path = Path(given).expanduser()
        if not (path / LEDGER).is_file():
            what = "is a file, and a store is a folder" if path.is_file() else "is not a store"
            raise InputError(f"{path} {what}. Make one with: fitwright store init STORE DATA --target COLUMN")
        return cls(path.absolute(), Ledger(path / LEDGER))

    @property
    def policy(self) -> Policy:
        return self.ledger.document("policy", Policy)

    @cached_property
    def log(self) -> PredictionLog:
        return PredictionLog(self.path and self.path / LOG, self.form)

    def prune_log(self) -> None:
        if self.path is None or (self.path / LOG).exists():
            policy = self.policy
            self.log.prune(policy.log_days, policy.log_rows)

    def model_path(self, version: int) -> Path:
        assert self.path
        return self.path / MODELS / f"{version:06d}.fw"

    def _load(self, version: int) -> Model:
        if self._only_model:
            return self._only_model
        record = self.ledger.model(version)
        if not record.has_served and not self.model_path(version).exists():
            raise InputError(
                f"Version {version} never served, and only the last {KEPT_CHALLENGERS} such are kept. Choose another."
            )
        return file.load(self.model_path(version))

    def shelve(self, model: Model, version: int) -> None:
        """On disk before the ledger names it, so that a crash leaves at worst a file that nothing names."""
        file.save(model, self.model_path(version))
        sync_folder(self.model_path(version).parent)

    def tidy(self) -> None:
        """Removes what a crash left, and old challengers that never served. Only for the holder of the lock."""
        with self.ledger.transaction():  # so that nobody pins one meanwhile
            records = self.ledger.models()
            kept = {each.version for each in records if each.has_served}
            kept.update([each.version for each in records if not each.has_served][-KEPT_CHALLENGERS:])
            for path in self.model_path(1).parent.iterdir():
                is_ours = path.suffix == ".fw" and len(path.stem) == 6 and path.stem.isdecimal()
                if (is_ours and int(path.stem) not in kept) or path.match(".*.fw.*.tmp"):
                    with suppress(OSError):
                        path.unlink()

    @contextmanager
    def updating(self) -> Iterator[bool]:
        """Whether this is the only update. SQLite's lock ends with its process, however that ends."""
        assert self.path
        try:
            lock = Database(self.path / LOCK, "PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE;", 0.05, is_new=True)
        except StorageError as error:
            if "BUSY" not in getattr(error.__cause__, "sqlite_errorname", ""):
                raise
            lock = None
        try:
            yield lock is not None
        finally:
            if lock:
                lock.close()

    def history(self) -> History:
        ledger = self.ledger
        with ledger.transaction("DEFERRED"):
            parts = tuple(ledger.batches()), tuple(ledger.models()), tuple(ledger.decisions())
            name = self.path.name if self.path else ""
            return History(
                name, self.charter.criterion, ledger.state(), *parts, asdict(self.policy), ledger.count_rescued()
            )

    def close(self) -> None:
        self.ledger.database.close()
        if "log" in vars(self):
            self.log.database.close()
