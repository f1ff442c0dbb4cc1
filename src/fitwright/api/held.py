"""What every model that a user holds can do, whatever its kind."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, ClassVar

import polars as pl

from fitwright.api.options import check_model_output
from fitwright.data.writing import check_output, check_table_format, write_table
from fitwright.model.file import Stored, save

PathLike = str | os.PathLike[str]
Frames = Iterator[tuple[pl.DataFrame, tuple[str, ...]]]  # each with the notes on reading so far


class Held[Core: Stored]:
    _NOUN: ClassVar[str]  # as in "This is a model of ..."

    def __init__(
        self, core: Core, notes: tuple[str, ...] = (), data: Iterable[Any] = (), file: PathLike | None = None
    ) -> None:
        self._core = core
        # No output may replace the files that the model came from.
        self._training_files = [Path(each).absolute() for each in data if isinstance(each, str | os.PathLike)]
        self._file = Path(file).absolute() if file else None
        self.notes = notes
        """What reading and fitting had to say. Empty after `load`."""

    def save(self, path: PathLike) -> None:
        """Writes one data-only file, atomically."""
        check_model_output(path, self._training_files)
        save(self._core, os.fspath(path))
        self._file = self._file or Path(path).expanduser().absolute()

    def summary(self) -> str:
        raise NotImplementedError

    def inspect(self) -> str:
        return self.summary()

    def __str__(self) -> str:
        return self.summary()

    @property
    def _names(self) -> tuple[str, str]:
        """Of the training file and the model's, without their folders."""
        return self._training_files[0].name if self._training_files else "", self._file.name if self._file else ""

    def _write(self, batches: Frames, out: PathLike, *inputs: Any) -> dict[str, Any]:
        check_table_format(out)
        check_output(out, [*inputs, *self._training_files, self._file])
        told: dict[str, Any] = {"rows_with_notes": 0, "notes": []}

        def frames() -> Iterator[pl.DataFrame]:
            for frame, notes in batches:
                told["rows_with_notes"] += frame["notes"].count()
                told["notes"] = list(notes)
                yield frame

        return {"rows": write_table(frames(), out), **told}


def whole(batches: Frames) -> pl.DataFrame:
    frames = [frame for frame, _ in batches]
    return frames[0] if len(frames) == 1 else pl.concat(frames)
