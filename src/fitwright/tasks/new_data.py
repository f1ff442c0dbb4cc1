"""Answering new rows, and scoring the answers where the truth is known."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from fitwright.data.new_rows import NewRows, Tally, read_new_rows
from fitwright.data.raw import RawTable, ReadOptions
from fitwright.data.sources import read_batches
from fitwright.data.spelling import counted, listing, quote
from fitwright.data.table import Schema, Table
from fitwright.data.target import TargetColumn
from fitwright.errors import InputError
from fitwright.evaluate.scoring import evaluation
from fitwright.model.model import Answers, Meaning, Model, rows_of
from fitwright.model.record import Evaluation
from fitwright.problem.criteria import CRITERIA, Criterion

BATCH_CELLS = 2_000_000


@dataclass(frozen=True)
class Labelled:
    table: Table
    truth: np.ndarray
    unlabelled: int
    noted: int
    reading_notes: tuple[str, ...] = ()


def batches(
    schema: Schema, optional: tuple[str, ...], data: Any, options: ReadOptions, width: int
) -> Iterator[tuple[RawTable, NewRows]]:
    """Ends with an InputError if most of a needed column proves unreadable."""
    tally = Tally()
    for raw in read_batches(data, options, schema.names, max(BATCH_CELLS // (len(schema.columns) + width), 100)):
        new = read_new_rows(schema, raw, options, optional)
        tally = tally.add(new)
        yield raw, new
    tally.refuse_mostly_unreadable(optional)


def answered(model: Model, data: Any, options: ReadOptions) -> Iterator[tuple[NewRows, Answers]]:
    for _, new in batches(model.schema, model.suspects, data, options, len(model.meaning.prior)):
        yield new, model.answers(new.table)


def as_frame(model: Model, new: NewRows, answers: Answers) -> pl.DataFrame:
    target = model.meaning.target
    if answers.bounds is not None:
        columns = [
            pl.Series("prediction", answers.values),
            pl.Series("lower", answers.bounds[:, 0]),
            pl.Series("upper", answers.bounds[:, 1]),
        ]
    else:
        columns = [target.spell(answers.values.argmax(axis=1)).alias("prediction")]
        columns += [
            pl.Series(f"probability_{label}", chances)
            for label, chances in zip(target.labels, answers.values.T, strict=True)
        ]
    notes = [""] * new.table.rows
    for row, note in new.notes.items():
        notes[row] = note
    if model.suspects:
        without = f"answered without {listing(model.suspects)}"
        for row in np.flatnonzero(model.lacks_suspects(new.table)).tolist():
            notes[row] = f"{notes[row]}; {without}" if notes[row] else without
    return pl.DataFrame([*columns, pl.Series("notes", [note or None for note in notes], pl.String)])


def labelled(
    schema: Schema, optional: tuple[str, ...], target: TargetColumn, data: Any, options: ReadOptions
) -> Iterator[Labelled]:
    """The rows that have a target, batch by batch. Ends with an InputError if there were none."""
    known, title = 0, ""
    for raw, new in batches(schema, optional, data, options, len(target.labels)):
        truth = target.read(raw, options)
        has_truth = ~np.isnan(truth)
        known, title = known + int((truth >= 0 if target.labels else has_truth).sum()), raw.title
        truth = truth[has_truth].astype(np.intp if target.labels else np.float64)
        yield Labelled(rows_of(new.table, has_truth), truth, raw.rows - len(truth), len(new.notes), new.table.notes)
    if not known:
        wanted = f"one of its labels ({listing(target.labels)})" if target.labels else "a number"
        raise InputError(f"{title} has no row in which {quote(target.name)} is {wanted}, so there is nothing to score.")


def evaluate(model: Model, parts: Iterator[Labelled] | list[Labelled]) -> Evaluation:
    truths, answers, unlabelled, noted, without = [], [], 0, 0, 0
    for part in parts:
        truths.append(part.truth)
        answers.append(model.answers(part.table))
        unlabelled, noted = unlabelled + part.unlabelled, noted + part.noted
        without += int(model.lacks_suspects(part.table).sum()) if model.suspects else 0
    truth = np.concatenate(truths)
    strangers = np.count_nonzero(truth < 0) if model.meaning.target.labels else 0
    suspects = listing(model.suspects) if model.suspects else ""
    notes = {
        "Left out {} with no readable target.": unlabelled,
        "Counted {} as wrong, for a label that training never had.": strangers,
        "Found unreadable, unseen or extreme cells in {}; predict names them.": noted,
        "Answered {} with the help of a suspected leak ({suspects}), which may flatter the score.": (
            len(truth) - without
        )
        * bool(suspects),
    }
    scored = score_answers(model.meaning, CRITERIA[model.criterion], truths, answers)
    told = (text.format(counted(int(count), "row"), suspects=suspects) for text, count in notes.items() if count)
    return replace(scored, notes=(*part.reading_notes, *told))


def score_answers(
    meaning: Meaning, criterion: Criterion, truths: list[np.ndarray], answers: list[Answers]
) -> Evaluation:
    bounds = [each.bounds for each in answers if each.bounds is not None]
    joined = Answers(np.concatenate([each.values for each in answers]), np.concatenate(bounds) if bounds else None)
    return evaluation(meaning, criterion, np.concatenate(truths), joined, {})
