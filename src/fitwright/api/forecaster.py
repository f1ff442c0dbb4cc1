"""The forecaster that users hold, and the call that makes one."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from fitwright.api.held import Frames, Held, PathLike, whole
from fitwright.api.options import READING, check_outputs, check_page_output, names, reading_options, refuse_unknown
from fitwright.api.statement import budget_from, quantiles_from, stakes_from, whole_numbers
from fitwright.data.describing import typical_cell
from fitwright.data.table import Column, Kind
from fitwright.errors import InputError
from fitwright.forecasting.model import ForecastModel
from fitwright.forecasting.outline import Question
from fitwright.model.record import Entry, Evaluation, Score
from fitwright.problem.stakes import Stakes
from fitwright.reports import forecast as told
from fitwright.reports import plain_data, text, words
from fitwright.reports.progress import Progress
from fitwright.tasks import forecast_answers
from fitwright.tasks.forecast_answers import Outlook

if TYPE_CHECKING:
    from fitwright.api.documents import Document


class Forecaster(Held[ForecastModel]):
    """From `fitwright.forecast` or `fitwright.load`. It holds no history, so each forecast is given one."""

    _NOUN = "forecasts"
    _QUERIES = ("quantile", "total")
    _outlook: Outlook | None = None
    table: pl.DataFrame | None = None
    """The forecast that was made with the fit. None after `load`."""

    def __getstate__(self) -> dict[str, Any]:
        """The history that is kept for `report` goes into no pickle or copy."""
        return vars(self) | {"_outlook": None}

    @property
    def horizon(self) -> int:
        return self._core.outline.horizon

    @property
    def score(self) -> Score:
        """On the backtests, with a 95% interval."""
        return self._core.record.estimate.score

    @property
    def leaderboard(self) -> tuple[Entry, ...]:
        return self._core.record.leaderboard

    def predict(self, data: Any = None, history: Any = None, **options: Any) -> pl.DataFrame:
        """The keys and the time, then `prediction`, `lower`, `upper`, any quantiles, and `notes`.

        Args:
            data: The rows to forecast. Without them, it is the whole horizon. Without `history`, they are the history.
            history: The series so far.
            **options: `quantile` and `total` as for `forecast`, and the keywords that override the reader.
        """
        return whole(self._frames(data, history, **options))

    def predict_to_file(self, data: Any, out: PathLike, history: Any = None, **options: Any) -> dict[str, Any]:
        """Writes what `predict` returns."""
        return self._write(self._frames(data, history, **options), out, data, history)

    def _frames(self, data: Any, history: Any, quantile: Any = None, total: Any = None, **reading: Any) -> Frames:
        refuse_unknown(reading, [*READING, "quantile", "total"])
        outlook = self._looked_at(data, history, reading)
        quantiles = self._core.record.question.quantiles if quantile is None else quantiles_from(quantile)
        Stakes(quantiles=quantiles)
        yield outlook.totals(str(total), quantiles) if total else outlook.table(quantiles), outlook.history.notes

    def _looked_at(self, data: Any, history: Any, reading: dict[str, Any]) -> Outlook:
        if data is not None or history is not None:
            return Outlook.of(self._core, data, history, reading_options(reading))
        if self._outlook is None:
            raise InputError("A saved forecaster holds no history. Give the series so far, as --history.")
        return self._outlook

    def evaluate(self, data: Any, history: Any = None, **reading: Any) -> Evaluation:
        """Forecasts the rows of `data` from the `history`, and scores that against their true values."""
        if history is None:
            raise InputError("To score a forecaster, give later rows as DATA, and the series before them as --history.")
        return forecast_answers.evaluate(self._core, data, history, reading_options(reading))

    def _told(self, evaluation: Evaluation, as_data: bool) -> str | dict[str, Any]:
        if as_data:
            return asdict(evaluation) | {"verdict": " ".join(told.verdict(evaluation, self._core))}
        return words.printable(told.evaluated(evaluation, self._core))

    def report(
        self, out: PathLike | None = None, *, data: Any = None, history: Any = None, **reading: Any
    ) -> "Document":
        """The backtests, and the largest series with their forecasts. `data` and `history` are as for `predict`."""
        from fitwright.api.documents import Document
        from fitwright.reports.pages.forecast_page import forecast_page

        inputs = (data, history, *self._training_files, self._file)
        check_page_output(out, inputs)
        has_rows = data is not None or history is not None or self._outlook
        drawn = self._looked_at(data, history, reading).drawn() if has_rows else ()
        found = told.findings(self._core)
        report = Document(
            found, self.summary(), lambda: forecast_page(self._core, drawn, found, self.notes), inputs, self.to_dict
        )
        if out is not None:
            report.save(out)
        return report

    @property
    def _columns(self) -> tuple[Column, ...]:
        """Of a row to forecast."""
        outline = self._core.outline
        return *(Column(name, Kind.TEXT) for name in outline.key), outline.clock.column, *outline.inputs

    def _example(self) -> dict[str, Any]:
        """A made-up request."""
        outline = self._core.outline
        first = outline.frequency.periods(np.array([outline.clock.column.high or 0.0]))[0][0]
        usual = {each.name: typical_cell(each, each.low) for each in (*outline.inputs, *outline.attributes)}
        usual |= dict.fromkeys(outline.key, "a")
        rows = [
            usual | {outline.clock.column.name: outline.clock.as_cell(each)}
            for each in outline.frequency.times(first + np.arange(4))
        ]
        return {"rows": rows[3:], "history": [row | {outline.target.name: 1.0} for row in rows[:3]]}

    def summary(self) -> str:
        """What was read, the leaderboard, the expected score and the verdict."""
        return words.printable(told.summary(self._core))

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        record, outline = self._core.record, self._core.outline
        return asdict(record.estimate) | {
            "kind": self._core.kind,
            "verdict": " ".join(told.verdict(record.estimate, self._core)),
            "target": outline.target.name,
            "series": record.series,
            "frequency": outline.frequency.words,
            "horizon": outline.horizon,
            "seasons": list(outline.seasons),
            "absent": outline.absent,
            "inputs": [each.name for each in outline.inputs],
            "attributes": [each.name for each in outline.attributes],
            "left_out": record.left_out,
            "leaderboard": plain_data.of(record.leaderboard),
            "steps": plain_data.of(record.steps),
            "seconds": record.seconds,
            "notes": list(self.notes),
            "version": record.version,
        }

    def __repr__(self) -> str:
        return f"<fitwright forecaster of {self._core.outline.target.name!r}: {text.scored(self.score)}>"

    def _repr_html_(self) -> str:
        return self.report()._repr_html_()


def forecast_with(given: dict[str, Any], started: float) -> Forecaster:
    from fitwright.tasks.forecast_training import fit

    reading = given.pop("reading")
    refuse_unknown(reading, [*given, *READING])
    given = {name: value for name, value in given.items() if value is not None}
    data, future, out, save, report = map(given.get, ("data", "future", "out", "save", "report"))
    question, budget = _question(given, reading), budget_from(given)
    check_outputs([data, future], out, save, report)
    progress = Progress(started, budget.seconds, given["quiet"])
    try:
        outlook, notes = fit(data, future, question, budget, given.get("total"), started, progress)
    finally:
        progress.close()
    model = Forecaster(outlook.model, notes, (data, future))
    model._outlook = outlook
    model.table = model.predict(total=given.get("total"))
    if out is not None:
        model._write(iter([(model.table, ())]), out)
    if save is not None:
        model.save(save)
    if report is not None:
        model.report(report)
    return model


def _question(given: dict[str, Any], reading: dict[str, Any]) -> Question:
    for name, what in (("target", "the column to forecast"), ("time", "the column of dates or periods")):
        if len(names(given.get(name))) != 1:
            raise InputError(f"Name {what}, with one --{name}.")
    texts: dict[str, Any] = {
        name: str(given[name]).strip().lower()
        for name in ("criterion", "frequency", "absent", "combine", "holidays")
        if name in given
    }
    return Question(
        names(given["target"])[0],
        names(given["time"])[0],
        names(given.get("key")),
        next(iter(whole_numbers(given.get("horizon"), "horizon")), None),
        stakes=stakes_from({name: given.get(name) for name in ("under", "over")}),
        quantiles=quantiles_from(given.get("quantile")),
        seasons=whole_numbers(given["season"], "season") if "season" in given else None,
        drop=names(given.get("drop")),
        reading=reading_options(reading),
        **texts,
    )
