"""What the routes of any kind of model share: the model that is serving, its name, and the counts."""

import hashlib
import re
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from fitwright.data.raw import RawTable
from fitwright.data.table import Column
from fitwright.errors import InputError
from fitwright.reports.words import printable
from fitwright.serving.metrics import Metrics

COMPLAINT_SECONDS = 60
Answered = tuple[pl.DataFrame, list[dict[str, Any]]]


@dataclass(frozen=True)
class Served:
    """A request takes this once, so that a swap never gives it parts of two models."""

    number: int
    version: str
    model: Any


class Host:
    served: Served
    columns: tuple[Column, ...]  # that a request sends
    blank: pl.DataFrame  # the columns of an answer
    has_store = False

    def __init__(self, file: Path | None) -> None:
        self.metrics, self._complaints = Metrics(), dict[str, float]()
        self.name = re.sub(r"[^\w.-]+", "_", file.name.removesuffix(".fw"), flags=re.ASCII) if file else "model"

    def predict(self, served: Served, raw: RawTable, reading: dict[str, Any]) -> Answered:
        """The answers as a frame and as rows. Only the rows have their `id` and `version`."""
        raise NotImplementedError

    def chores(self) -> list[tuple[Callable[[], None], float]]:
        """Work for the background, and the seconds between its runs."""
        return []

    def close(self) -> None:
        """Lets go of any files."""

    def say(self, text: str) -> None:
        with suppress(OSError, ValueError):  # its log may be on a full disk
            print(printable(text), file=sys.stderr, flush=True)

    def complain(self, error: Exception) -> None:
        """A lasting fault is told once a minute."""
        now, kind = time.monotonic(), type(error).__name__
        if now - self._complaints.get(kind, -COMPLAINT_SECONDS) >= COMPLAINT_SECONDS:
            self._complaints[kind] = now
            self.say(str(error) if isinstance(error, InputError) else repr(error))


def version_of(model: Any, is_as_saved: bool) -> str:
    """Of a model that has no store."""
    made = (
        model._file.read_bytes() if is_as_saved and model._file else repr(model._core.record).encode(errors="replace")
    )
    return hashlib.sha256(made).hexdigest()[:12]
