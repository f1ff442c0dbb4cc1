"""The model that users hold."""

import html
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fitwright.api.options import check_model_output, reading_options
from fitwright.data.raw import RawTable
from fitwright.data.writing import check_output, check_table_format, write_table
from fitwright.errors import InputError
from fitwright.model import model as stored
from fitwright.model.file import save
from fitwright.model.record import Entry, Evaluation, Score
from fitwright.problem.target import ONE_CLASS
from fitwright.reports import plain_data, text, words
from fitwright.tasks import new_data
from fitwright.tasks.answer_frame import as_frame, check_top

PathLike = str | os.PathLike[str]


class Model:
    """A fitted model, from `fitwright.fit` or `fitwright.load`.

    Methods that take `data` accept whatever `fit` does, and one row as a dict. Their `reading` keywords are
    those of `fit`: `sheet`, `encoding`, `separator`, `header_row`, `decimal`, `date_order` and `missing`.
    """

    def __init__(
        self,
        core: stored.Model,
        notes: tuple[str, ...] = (),
        data: tuple[Any, ...] = (),
        file: PathLike | None = None,
        criterion: Callable[..., Any] | None = None,
    ) -> None:
        self._core, self._criterion = core, criterion
        # No output may replace the files that the model came from.
        self._training_files = [Path(each).absolute() for each in data if isinstance(each, str | os.PathLike)]
        self._file = file and Path(file).absolute()
        self.notes = notes
        """What reading, screening and the search had to say. Empty after `load`."""

    @property
    def target(self) -> str:
        """The first, if there are several."""
        return self._core.meaning.target.name

    @property
    def targets(self) -> list[str]:
        return [target.name for target in self._core.meaning.targets]

    @property
    def task(self) -> str:
        return self._core.meaning.task.value

    @property
    def classes(self) -> list[Any]:
        """The labels, in the order of the columns of `predict_proba`. Empty for numbers."""
        meaning = self._core.meaning
        if meaning.task in ONE_CLASS:
            return meaning.target.spell(np.arange(len(meaning.outputs))).to_list()
        return list(meaning.outputs) if meaning.target.labels else []

    @property
    def columns(self) -> list[str]:
        """The columns that the model reads."""
        return list(self._core.schema.names)

    @property
    def score(self) -> Score:
        """What to expect on new rows, with a 95% interval."""
        return self._core.record.cautious.estimate.score

    @property
    def leaderboard(self) -> tuple[Entry, ...]:
        return self._core.record.cautious.leaderboard

    def predict(self, data: Any, top: int | None = None, **reading: Any) -> pl.DataFrame:
        """A row for each row: `prediction`, then `probability_<label>` or `lower` and `upper`, then `notes`.

        With `top`, that many of the likeliest classes stand in place of the probabilities.
        """
        frames = [frame for frame, _ in self._frames(data, top, reading)]
        return frames[0] if len(frames) == 1 else pl.concat(frames)

    def _frames(self, data: Any, top: int | None, reading: dict[str, Any]) -> Iterator[tuple[pl.DataFrame, RawTable]]:
        check_top(top, self._core.meaning)
        for batch, answers in new_data.answered(self._core, data, reading_options(reading)):
            yield as_frame(self._core, batch, answers, top), batch.raw

    def predict_to_file(self, data: Any, out: PathLike, top: int | None = None, **reading: Any) -> dict[str, Any]:
        """Writes what `predict` returns, in bounded memory.

        Gives the counts of `rows` and `rows_with_notes`, and the `notes` on how the file was read.
        """
        check_table_format(out)
        check_output(out, [data, *self._training_files, self._file])
        told: dict[str, Any] = {"rows_with_notes": 0, "notes": []}

        def frames() -> Iterator[pl.DataFrame]:
            for frame, raw in self._frames(data, top, reading):
                told.update(rows_with_notes=told["rows_with_notes"] + frame["notes"].count(), notes=list(raw.notes))
                yield frame

        return {"rows": write_table(frames(), out), **told}

    def predict_proba(self, data: Any, **reading: Any) -> np.ndarray:
        """Probabilities, shaped (rows, classes)."""
        if not self._core.meaning.target.labels:
            raise InputError("This model predicts numbers, so it has no probabilities. Use predict.")
        return np.concatenate(
            [answers.values for _, answers in new_data.answered(self._core, data, reading_options(reading))]
        )

    def evaluate(self, data: Any, criterion: str | Callable[..., Any] | None = None, **reading: Any) -> Evaluation:
        """Scores the model on rows whose target is known, by its own criterion unless another is given."""
        from fitwright.tasks.evaluating import evaluate

        return evaluate(self._core, data, reading_options(reading), criterion or self._criterion)

    def save(self, path: PathLike) -> None:
        """Writes one data-only file, atomically."""
        check_model_output(path, self._training_files)
        save(self._core, os.fspath(path))

    def summary(self) -> str:
        """The leaderboard, the metrics, the expected score and the verdict."""
        return words.printable(text.summary(self._core))

    def inspect(self) -> str:
        """The summary, with the columns that the model reads and those that it left out."""
        return words.printable(text.inspected(self._core))

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return plain_data.of_model(self._core) | {"notes": list(self.notes)}

    def __repr__(self) -> str:
        return f"<fitwright model of {self.target!r}: {self.task}, {text.scored(self.score)}>"

    def __str__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self.summary())}</pre>"
