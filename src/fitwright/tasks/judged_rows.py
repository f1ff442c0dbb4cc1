"""Labelled rows from a user's file, on which a finished model is judged."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fitwright.cleaning.merging import with_merges
from fitwright.data.describing import Speller
from fitwright.data.raw import RawTable, ReadOptions
from fitwright.data.sources import read_raw
from fitwright.explanation.probe import Probe, cells_of
from fitwright.explanation.sample import Sample, some_rows
from fitwright.model.model import Model
from fitwright.model.record import Outcome, Score
from fitwright.problem.cases import Answers, Cases
from fitwright.problem.roles import keys_of
from fitwright.tasks.excerpt import most_rows
from fitwright.tasks.new_data import answer_labelled, labelled


@dataclass(frozen=True)
class Judged:
    places: np.ndarray  # in the raw table
    cases: Cases
    answers: Answers
    notes: tuple[str, ...]


def read_for(model: Model, data: Any, options: ReadOptions) -> RawTable:
    return read_raw(data, options, [*model.schema.names, *(target.name for target in model.meaning.targets)])


def judged(model: Model, raw: RawTable, options: ReadOptions, cells: list[np.ndarray] | None = None) -> Judged:
    """The rows' cells are added to `cells`, if that is given."""
    places, start = [], 0

    def noted(part: Any) -> Any:
        nonlocal start
        places.append(start + part.rows)
        start += part.batch.table.rows
        if cells is not None:
            cells.append(cells_of(part.batch.read, model.schema.names, part.rows))
        return part

    parts = labelled(model.intake, model.meaning, model.record.problem.cleaning, raw, options)
    cases, answers, notes = answer_labelled(model, map(noted, parts))
    return Judged(np.concatenate(places), cases, answers, notes)


def sample_of(
    probe: Probe, model: Model, raw: RawTable, options: ReadOptions, shows_rows: bool
) -> tuple[Sample, tuple[str, ...]]:
    """Also the notes of reading. `model` is the probe's, with its intervals."""
    query = model.roles.query
    queries = keys_of(raw, query) if query and raw.has(query) else None
    rows = some_rows(raw.rows, most_rows(len(raw.columns), len(model.meaning.prior)), queries)
    cells: list[np.ndarray] = []
    found = judged(model, part := raw.take(rows), options, cells)
    unread = [name for name in part.names if name not in model.schema.names]
    merged = with_merges(part.take(found.places), model.record.problem.cleaning.merge, unread, options)

    def rescore(changed: np.ndarray, places: np.ndarray) -> np.ndarray:
        return probe.model.cautious.scores(probe.cleaned(changed))

    speller = Speller(merged, rows[found.places] + 1, shows_rows)
    return Sample(np.concatenate(cells), found.cases, found.answers, speller, rescore, probe.nanoseconds), found.notes


def is_flattered(outcome: Outcome, score: Score, sign: int) -> bool:
    """Whether a score is so much better than the model's own estimate that it may have learned from the rows."""
    own = outcome.estimate.score
    if own.criterion != score.criterion or None in (own.low, score.low):
        return False
    return bool(score.low > own.high if sign > 0 else score.high < own.low)  # type: ignore[operator]
