"""The model that users hold."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from fitwright.api.options import (
    READING,
    check_model_output,
    check_page_output,
    names,
    plain,
    reading_options,
    refuse_unknown,
)
from fitwright.data.writing import check_output, check_table_format, write_table
from fitwright.errors import InputError
from fitwright.model import model as stored
from fitwright.model.file import save
from fitwright.model.record import Entry, Evaluation, Score
from fitwright.problem.target import ONE_CLASS
from fitwright.reports import plain_data, text, words
from fitwright.tasks import new_data
from fitwright.tasks.answer_frame import as_frame, check_top

if TYPE_CHECKING:
    from fitwright.api.documents import DriftReport, Report
    from fitwright.diagnosis.fairness import Audit
    from fitwright.tasks.explaining import Explainer
    from fitwright.tasks.memory import Memory

PathLike = str | os.PathLike[str]
Frames = Iterator[tuple[pl.DataFrame, new_data.Batch]]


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
        memory: "Memory | None" = None,
    ) -> None:
        self._core, self._criterion, self._memory = core, criterion, memory
        self._explainer: Explainer | None = None
        self._audits: tuple[Audit, ...] = ()
        # No output may replace the files that the model came from.
        self._training_files = [Path(each).absolute() for each in data if isinstance(each, str | os.PathLike)]
        self._file = Path(file).absolute() if file else None
        self.notes = notes
        """What reading, screening and the search had to say. Empty after `load`."""

    def __getstate__(self) -> dict[str, Any]:
        """The training rows that are kept for `report` go into no pickle or copy."""
        return vars(self) | {"_memory": None, "_explainer": None}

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

    def _frames(self, data: Any, top: int | None, reading: dict[str, Any]) -> Frames:
        check_top(top, self._core.meaning)
        for batch, answers in new_data.answered(self._core, data, reading_options(reading)):
            yield as_frame(self._core, batch, answers, top), batch

    def predict_to_file(self, data: Any, out: PathLike, top: int | None = None, **reading: Any) -> dict[str, Any]:
        """Writes what `predict` returns, in bounded memory.

        Gives the counts of `rows` and `rows_with_notes`, and the `notes` on how the file was read.
        """
        return self._write(self._frames(data, top, reading), out, data)

    def _write(self, batches: Frames, out: PathLike, *inputs: Any) -> dict[str, Any]:
        check_table_format(out)
        check_output(out, [*inputs, *self._training_files, self._file])
        told: dict[str, Any] = {"rows_with_notes": 0, "notes": []}

        def frames() -> Iterator[pl.DataFrame]:
            for frame, batch in batches:
                told["rows_with_notes"] += frame["notes"].count()
                told["notes"] = list(batch.raw.notes)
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

    def explain(self, data: Any, **options: Any) -> pl.DataFrame:
        """A row for each row: its top reasons in words, and a contribution for each column.

        `baseline` and the contributions add up to `value`, which is the column of `predict` that `explained` names.

        Args:
            data: The rows to explain.
            of: The class, label or target to explain.
            reasons: How many reasons to put into words; 3 by default.
            against: Rows to measure from, in place of the model's typical ones. At most 100 are used.
            effort: From 1 to 100. Four times the effort halves the error of sampling.
        """
        frames = [frame for frame, _ in self._explanations(data, **options)]
        return frames[0] if len(frames) == 1 else pl.concat(frames)

    def explain_to_file(self, data: Any, out: PathLike, **options: Any) -> dict[str, Any]:
        """Writes what `explain` returns, as `predict_to_file` does."""
        return self._write(self._explanations(data, **options), out, data, options.get("against"))

    def _explanations(
        self, data: Any, of: Any = None, reasons: int = 3, against: Any = None, effort: float = 1, **reading: Any
    ) -> Frames:
        from fitwright.tasks.explaining import Explainer

        refuse_unknown(reading, [*READING, "of", "reasons", "against", "effort"])
        options, is_usual = reading_options(reading), against is None and effort == 1
        explainer = (is_usual and self._explainer) or Explainer.of(self._core, against, plain(effort), options)
        self._explainer = explainer if is_usual else self._explainer
        yield from explainer.frames(data, options, of, plain(reasons))

    def report(
        self,
        out: PathLike | None = None,
        *,
        data: Any = None,
        sensitive: str | Iterable[str] | None = None,
        real_use: Any = None,
        include_rows: bool = False,
        **reading: Any,
    ) -> "Report":
        """What was learned, how far to trust it, and what to do next.

        Args:
            out: Where to write it as one HTML file.
            data: Labelled rows to judge by. A model that was just fitted needs none. A loaded one needs either its
                training data, whose folds are then trained again, or rows that it has not seen.
            sensitive: Columns whose groups are audited. The model need not read them.
            real_use: A sample of the rows that the model will meet, with or without labels.
            include_rows: Prints the contents of the rows that it cites.
        """
        from fitwright.api.documents import Report
        from fitwright.tasks.reporting import Wishes, gather

        inputs = (data, real_use, *self._training_files, self._file)
        check_page_output(out, inputs)
        wishes = Wishes(data, reading_options(reading), names(sensitive), real_use, bool(include_rows), self._criterion)
        report = Report(self._core, gather(self._core, self._memory, self.notes, wishes), self._names, inputs)
        if out is not None:
            report.save(out)
        return report

    def drift(self, data: Any, out: PathLike | None = None, *, against: Any = None, **reading: Any) -> "DriftReport":
        """How new rows differ from the training rows, and the score to expect on them. They need no labels.

        Args:
            data: The new rows.
            out: Where to write it as one HTML file.
            against: Rows to compare with, in place of the training rows.
        """
        from fitwright.api.documents import DriftReport
        from fitwright.tasks.drifting import drift

        inputs = (data, against, *self._training_files, self._file)
        check_page_output(out, inputs)
        report = DriftReport(drift(self._core, data, reading_options(reading), against), inputs)
        if out is not None:
            report.save(out)
        return report

    def export(self, out: PathLike, format: str | None = None, data: Any = None, **reading: Any) -> dict[str, Any]:
        """Writes the model as ONNX or as an MLflow folder, once that has been checked against `predict`.

        Args:
            out: A file that ends in .onnx, or a new folder for MLflow.
            format: "onnx" or "mlflow". By default the name of `out` decides.
            data: More rows to check on. For ONNX they also spell the categories that the model keeps as digests.
        """
        from fitwright.exporting.formats import export

        return export(self._core, out, format, data, reading_options(reading), [*self._training_files, self._file])

    @property
    def _names(self) -> tuple[str, str]:
        """Of the training file and the model's, without their folders."""
        return self._training_files[0].name if self._training_files else "", self._file.name if self._file else ""

    def save(self, path: PathLike) -> None:
        """Writes one data-only file, atomically."""
        check_model_output(path, self._training_files)
        save(self._core, os.fspath(path))
        self._file = self._file or Path(path).expanduser().absolute()

    def summary(self) -> str:
        """The leaderboard, the metrics, the expected score and the verdict."""
        parts = [text.summary(self._core)]
        if self._audits:
            from fitwright.reports.fairness import audit_text

            parts += map(audit_text, self._audits)
        return words.printable("\n\n".join(parts))

    def inspect(self) -> str:
        """The summary, with the columns that the model reads and those that it left out."""
        return words.printable(text.inspected(self._core))

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return plain_data.of_model(self._core) | {"notes": list(self.notes), "fairness": plain_data.of(self._audits)}

    def __repr__(self) -> str:
        return f"<fitwright model of {self.target!r}: {self.task}, {text.scored(self.score)}>"

    def __str__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        from fitwright.reports.pages.fit_page import overview
        from fitwright.reports.pages.page import as_html

        return as_html(overview(self._core, self._audits), is_whole=False)
