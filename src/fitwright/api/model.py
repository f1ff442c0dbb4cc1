"""The model that users hold."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl

from fitwright.api.held import Frames, Held, PathLike, whole
from fitwright.api.options import (
    READING,
    check_page_output,
    names,
    plain,
    reading_options,
    refuse_unknown,
    tables,
)
from fitwright.data.columns import echoed, named_answers
from fitwright.data.raw import RawTable, ReadOptions
from fitwright.errors import InputError
from fitwright.model import model as stored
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


OTHER_TABLES = ("events", "lookup", "links", "cutoff")


class _Given(NamedTuple):
    rows: Any
    options: ReadOptions
    naming: tuple[str, ...] = ()  # the columns that go in front of the answers, where the rows were made from a log

    def named(self, frame: pl.DataFrame, batch: new_data.Batch) -> tuple[pl.DataFrame, tuple[str, ...]]:
        if self.naming:
            frame = named_answers([echoed(name, batch.raw.columns[name]) for name in self.naming], frame.get_columns())
        return frame, batch.raw.notes


def _other_tables(options: dict[str, Any]) -> list[Any]:
    return [table for name in OTHER_TABLES[:3] for table in tables(options.get(name))]


class Model(Held[stored.Model]):
    """A fitted model, from `fitwright.fit` or `fitwright.load`.

    Methods that take `data` accept whatever `fit` does, and one row as a dict. Their `reading` keywords are
    those of `fit`: `sheet`, `encoding`, `separator`, `header_row`, `decimal`, `date_order` and `missing`.
    A model that was fitted with `events`, `lookup` or `links` takes those too, and `cutoff`.
    """

    _NOUN = "a target"

    def __init__(
        self,
        core: stored.Model,
        notes: tuple[str, ...] = (),
        data: tuple[Any, ...] = (),
        file: PathLike | None = None,
        criterion: Callable[..., Any] | None = None,
        memory: "Memory | None" = None,
    ) -> None:
        super().__init__(core, notes, data, file)
        self._criterion, self._memory = criterion, memory
        self._explainer: Explainer | None = None
        self._audits: tuple[Audit, ...] = ()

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
        return whole(self._frames(data, top, reading))

    def _given(self, data: Any, reading: dict[str, Any], needs_labels: bool = False) -> _Given:
        """The rows with the columns that other tables give."""
        if self._core.sides is None and reading.keys().isdisjoint(OTHER_TABLES):
            return _Given(data, reading_options(reading))
        from fitwright.tasks.side_tables import Offered, for_model

        events, lookup, links, cutoff = map(reading.get, OTHER_TABLES)
        options = reading_options({name: value for name, value in reading.items() if name not in OTHER_TABLES})
        offered = Offered(tables(events), tables(lookup), links, cutoff)
        rows, naming = (None, ()) if data is None else for_model(self._core, data, offered, options, needs_labels)
        return _Given(rows, options, naming)

    def _for_both(self, other: "Model", data: Any, reading: dict[str, Any]) -> tuple[Any, ReadOptions]:
        """Labelled rows with the made columns of two models."""
        joining = [each for each in (self, other) if each._core.sides] or [self]
        first, *rest = (each._given(data, reading, True) for each in joining)
        if rest and first.rows.rows == rest[0].rows.rows:
            return replace(first.rows, columns={**rest[0].rows.columns, **first.rows.columns}), first.options
        return first.rows, first.options

    def _first_rows(self, data: Any, sides: dict[str, Any], options: ReadOptions) -> Any:
        """Its training data, joined as it was for the fit."""
        from fitwright.tasks.joining import join
        from fitwright.tasks.side_tables import Offered

        problem = replace(self._core.record.problem, reading=options)
        if self._core.sides is None or not problem.joining.horizon:
            return self._given(data, sides | {name: vars(options)[name] for name in READING}).rows
        joined = join(
            data, problem, Offered(tables(sides.get("events")), tables(sides.get("lookup")), sides.get("links"))
        )
        return joined and joined.rows

    def _to_keep(self, rows: RawTable, reading: dict[str, Any]) -> RawTable:
        """Labelled rows for a store. Those that name a prediction by its id need no other table."""
        is_log = self._core.sides and any(rows.has(each.time.name) for each in self._core.sides.logs[:1])
        is_by_id = rows.has("id") and not is_log and all(reading.get(name) is None for name in OTHER_TABLES)
        return rows if is_by_id else self._given(rows, reading, True).rows

    def _frames(self, data: Any, top: int | None, reading: dict[str, Any]) -> Frames:
        check_top(top, self._core.meaning)
        given = self._given(data, reading)
        for batch, answers in new_data.answered(self._core, given.rows, given.options):
            yield given.named(as_frame(self._core, batch, answers, top), batch)

    def predict_to_file(self, data: Any, out: PathLike, top: int | None = None, **reading: Any) -> dict[str, Any]:
        """Writes what `predict` returns, in bounded memory.

        Gives the counts of `rows` and `rows_with_notes`, and the `notes` on how the file was read.
        """
        return self._write(self._frames(data, top, reading), out, data, *_other_tables(reading))

    def predict_proba(self, data: Any, **reading: Any) -> np.ndarray:
        """Probabilities, shaped (rows, classes)."""
        if not self._core.meaning.target.labels:
            raise InputError("This model predicts numbers, so it has no probabilities. Use predict.")
        given = self._given(data, reading)
        return np.concatenate([answers.values for _, answers in new_data.answered(self._core, *given[:2])])

    def evaluate(self, data: Any, criterion: str | Callable[..., Any] | None = None, **reading: Any) -> Evaluation:
        """Scores the model on rows whose target is known, by its own criterion unless another is given."""
        from fitwright.tasks.evaluating import evaluate

        return evaluate(self._core, *self._given(data, reading, True)[:2], criterion or self._criterion)

    def _told(self, evaluation: Evaluation, as_data: bool) -> str | dict[str, Any]:
        return plain_data.of_evaluation(evaluation) if as_data else words.printable(text.evaluated(evaluation))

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
        return whole(self._explanations(data, **options))

    def explain_to_file(self, data: Any, out: PathLike, **options: Any) -> dict[str, Any]:
        """Writes what `explain` returns, as `predict_to_file` does."""
        return self._write(
            self._explanations(data, **options), out, data, options.get("against"), *_other_tables(options)
        )

    def _explanations(
        self, data: Any, of: Any = None, reasons: int = 3, against: Any = None, effort: float = 1, **reading: Any
    ) -> Frames:
        from fitwright.tasks.explaining import Explainer

        refuse_unknown(reading, [*READING, *OTHER_TABLES, "of", "reasons", "against", "effort"])
        given, is_usual = self._given(data, reading), against is None and effort == 1
        against = self._given(against, reading).rows
        explainer = (is_usual and self._explainer) or Explainer.of(self._core, against, plain(effort), given.options)
        self._explainer = explainer if is_usual else self._explainer
        for frame, batch in explainer.frames(given.rows, given.options, of, plain(reasons)):
            yield given.named(frame, batch)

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
        (data, options, _), real_use = self._given(data, reading, True), self._given(real_use, reading).rows
        wishes = Wishes(data, options, names(sensitive), real_use, bool(include_rows), self._criterion)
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
        found = drift(self._core, *self._given(data, reading)[:2], self._given(against, reading).rows)
        report = DriftReport(found, inputs)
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

        return export(self._core, out, format, *self._given(data, reading)[:2], [*self._training_files, self._file])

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

    def _repr_html_(self) -> str:
        from fitwright.reports.pages.fit_page import overview
        from fitwright.reports.pages.page import as_html

        return as_html(overview(self._core, self._audits), is_whole=False)
