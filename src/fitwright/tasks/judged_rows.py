"""Labelled rows from a user's file, on which a finished model is judged."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fitwright.cleaning.merging import with_merges
from fitwright.data.describing import Speller
from fitwright.data.raw import DEFAULTS, RawTable, ReadOptions
from fitwright.data.sources import read_raw
from fitwright.explanation.probe import Probe, cells_of
from fitwright.explanation.sample import Sample, some_rows
from fitwright.model.model import Model
from fitwright.problem.cases import Answers, Cases
from fitwright.problem.roles import keys_of
from fitwright.tasks.excerpt import most_rows
from fitwright.tasks.new_data import answer_labelled, labelled


@dataclass(frozen=True)
class Judged:
    places: np.ndarray  # in the raw table
    cells: np.ndarray
    cases: Cases
    answers: Answers
    notes: tuple[str, ...]
    seen: float  # the share of them that the model learned from


def read_for(model: Model, data: Any, options: ReadOptions) -> RawTable:
    return read_raw(data, options, [*model.schema.names, *(target.name for target in model.meaning.targets)])


def queries_of(model: Model, raw: RawTable) -> np.ndarray | None:
    query = model.roles.query
    return keys_of(raw, query) if query and raw.has(query) else None


def can_score(model: Model, raw: RawTable, options: ReadOptions = DEFAULTS) -> bool:
    """Whether any row has a target that the model could have predicted."""
    meaning = model.meaning
    if not raw.rows or not all(raw.has(each.name) for each in meaning.targets):
        return False
    return bool((meaning.read(raw, options) >= (0 if meaning.target.labels else -np.inf)).any())


def judged(model: Model, raw: RawTable, options: ReadOptions) -> Judged:
    parts = list(labelled(model.intake, model.meaning, model.record.problem.cleaning, raw, options))
    places, cells, start = [], [], 0
    for part in parts:
        assert part.batch is not None and part.rows is not None
        places.append(start + part.rows)
        cells.append(cells_of(part.batch.read, model.schema.names, part.rows))
        start += part.batch.table.rows
    cases, answers, notes = answer_labelled(model, parts)
    joined = np.concatenate(cells)
    seen = model.sketch.share_seen(model.needed(joined), cases.truth) if model.sketch else 0.0
    return Judged(np.concatenate(places), joined, cases, answers, notes, seen)


def sample_of(
    probe: Probe, model: Model, raw: RawTable, options: ReadOptions, shows_rows: bool
) -> tuple[Sample, Judged]:
    """`model` is the probe's, with its intervals."""
    rows = some_rows(raw.rows, most_rows(len(raw.columns), len(model.meaning.prior)), queries_of(model, raw))
    found = judged(model, part := raw.take(rows), options)
    merged = with_merges(part.take(found.places), model.record.problem.cleaning.merge, part.names, options)

    def rescore(changed: np.ndarray, places: np.ndarray) -> np.ndarray:
        return probe.model.cautious.scores(probe.cleaned(changed))

    speller = Speller(merged, rows[found.places] + 1, shows_rows)
    return Sample(found.cells, found.cases, found.answers, speller, rescore, probe.nanoseconds), found
