"""The reasons for each answer, as the columns that `explain` writes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from fitwright.data.describing import Speller
from fitwright.data.raw import ReadOptions
from fitwright.data.sources import read_raw
from fitwright.errors import InputError
from fitwright.explanation.probe import Probe, cells_of
from fitwright.explanation.reasons import output_named, top_reasons, usual_outputs
from fitwright.explanation.sample import some_rows
from fitwright.explanation.shapley import Shapley
from fitwright.model.model import Model
from fitwright.problem.cases import Answers
from fitwright.reports.reasons import reason
from fitwright.tasks.answer_frame import as_frame
from fitwright.tasks.new_data import Batch, batches

MOST_REFERENCE_ROWS = 100
MOST_EFFORT, MOST_REASONS = 100, 100


def read_cells(model: Model, data: Any, options: ReadOptions, most: int) -> np.ndarray:
    """Of some rows, which need no labels."""
    raw = read_raw(data, options, model.schema.names)
    if not raw.rows:
        raise InputError(f"{raw.title} has a header but no rows.")
    parts = batches(model.intake, raw.take(some_rows(raw.rows, most)), options, 0)
    return np.concatenate([cells_of(batch.read, model.schema.names) for batch in parts])


@dataclass(frozen=True, eq=False)
class Explainer:
    model: Model
    reference: np.ndarray
    effort: float

    @classmethod
    def of(cls, model: Model, against: Any, effort: float, options: ReadOptions) -> Explainer:
        if not (isinstance(effort, int | float) and 1 <= effort <= MOST_EFFORT):
            raise InputError(f"--effort must be a number from 1 to {MOST_EFFORT}, not {effort!r}.")
        if against is not None:
            return cls(model, read_cells(model, against, options, MOST_REFERENCE_ROWS), effort)
        if model.reference is None:
            raise InputError(
                "This model was saved without the typical rows that reasons are measured from. "
                "Give some rows with --against FILE, such as those it learned from, or fit it again."
            )
        return cls(model, model.reference, effort)

    @cached_property
    def _shapleys(self) -> list[Shapley]:
        """Of the model, and of the one that answers rows which lack a suspected leak."""
        return [
            Shapley(Probe.of(self.model, is_cautious), self.reference, self.effort) for is_cautious in (False, True)
        ]

    def frames(self, data: Any, options: ReadOptions, of: object, reasons: int) -> Iterator[tuple[pl.DataFrame, Batch]]:
        model = self.model
        if not (isinstance(reasons, int) and 0 <= reasons <= MOST_REASONS):
            raise InputError(f"--reasons must be a whole number from 0 to {MOST_REASONS}, not {reasons!r}.")
        wanted = None if of is None else output_named(model.meaning, of)
        for batch in batches(model.intake, data, options, len(model.meaning.prior) + len(model.schema.columns)):
            answers = model.answers(batch.table, batch.amounts)
            outputs = usual_outputs(model.meaning, answers) if wanted is None else np.full(batch.table.rows, wanted)
            yield self._frame(batch, answers, outputs, reasons), batch

    def _frame(self, batch: Batch, answers: Answers, outputs: np.ndarray, count: int) -> pl.DataFrame:
        model, meaning, rows = self.model, self.model.meaning, batch.table.rows
        cells, lacking = cells_of(batch.read, model.schema.names), np.zeros(rows, bool)
        lacking = model.lacks_suspects(batch.table) if model.suspects else lacking
        contributions, baselines = np.zeros(cells.shape), np.zeros(rows)
        for shapley, its in zip(self._shapleys, (~lacking, lacking), strict=True):
            if its.any():
                contributions[its] = shapley.contributions(cells[its], outputs[its])
                baselines[its] = shapley.baselines[outputs[its]]
        values = meaning.central(answers)[np.arange(rows), outputs]
        speller, names = Speller(batch.raw), model.schema.names
        told: list[list[str | None]] = [[None] * rows for _ in range(count)]
        for row, columns in enumerate(top_reasons(contributions, count).tolist()):
            for place, at in enumerate(columns):
                if at >= 0:
                    cell, is_gap = speller.cell(names[at], row), math.isnan(cells[row, at])
                    told[place][row] = reason(meaning, outputs[row], names[at], cell, is_gap, contributions[row, at])
        *predicted, notes = as_frame(model, batch, answers, 1 if meaning.target.labels else None).get_columns()
        explained = [_column_of(model, output) for output in outputs.tolist()]
        return pl.DataFrame(
            [
                *(column for column in predicted if column.name.startswith("prediction")),
                *(pl.Series(f"reason_{place}", each, pl.String) for place, each in enumerate(told, 1)),
                pl.Series("explained", explained, pl.String),
                pl.Series("value", values),
                pl.Series("baseline", baselines),
                *(pl.Series(f"contribution_{names[at]}", contributions[:, at]) for at in self._shapleys[0].probe.used),
                notes,
            ]
        )


def _column_of(model: Model, output: int) -> str:
    """The column of `predict` that holds this output."""
    meaning = model.meaning
    if meaning.target.labels:
        return f"probability_{meaning.outputs[output]}"
    return f"prediction_{meaning.outputs[output]}" if len(meaning.targets) > 1 else "prediction"
