"""Reading new rows for a model, and scoring its answers where the truth is known."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from fitwright.cleaning.merging import with_merges
from fitwright.cleaning.plan import Cleaning
from fitwright.data.new_rows import Tally, read_new_rows
from fitwright.data.raw import RawTable, ReadOptions
from fitwright.data.sources import read_batches
from fitwright.data.spelling import counted, listing, quote
from fitwright.data.table import Table
from fitwright.data.tags import rows_with_other_tags
from fitwright.errors import InputError
from fitwright.model.intake import Intake
from fitwright.model.meaning import Meaning
from fitwright.model.model import Model, rows_of
from fitwright.problem.cases import Answers, Cases
from fitwright.problem.target import ONE_CLASS

BATCH_CELLS = 2_000_000


@dataclass(frozen=True)
class Batch:
    raw: RawTable
    table: Table  # cleaned
    amounts: np.ndarray | None
    notes: dict[int, str]  # by row
    read: Table  # before cleaning


@dataclass(frozen=True)
class Labelled:
    table: Table
    cases: Cases
    unlabelled: int = 0
    noted: int = 0
    reading_notes: tuple[str, ...] = ()
    other_tags: int = 0  # rows with a tag that training never had
    batch: Batch | None = None  # of new rows
    rows: np.ndarray | None = None  # which of the batch's these are


def batches(intake: Intake, data: Any, options: ReadOptions, width: int) -> Iterator[Batch]:
    """Ends with an InputError if most of a needed column proves unreadable."""
    tally, schema = Tally(), intake.schema
    for raw in read_batches(data, options, schema.names, max(BATCH_CELLS // (intake.width + width), 100)):
        new = read_new_rows(schema, raw, options, intake.optional + intake.spared)
        tally = tally.add(new)
        table, broken = intake.cleaned(new.table)
        notes = with_remarks(new.notes, broken.items())
        for column, usual in zip(intake.roles.amounts, intake.roles.usual_amounts, strict=True):
            blank = np.flatnonzero(np.isnan(new.table.values[column.name])).tolist()
            notes = with_remarks(
                notes, ((row, f"{column.name}: costs were taken at the usual {usual:g}") for row in blank)
            )
        yield Batch(raw, table, intake.roles.amounts_in(new.table.values), notes, new.table)
    tally.refuse_mostly_unreadable(intake.optional + intake.spared)


def with_remarks(notes: dict[int, str], remarks: Iterable[tuple[int, str]]) -> dict[int, str]:
    return notes | {row: f"{notes[row]}; {remark}" if row in notes else remark for row, remark in remarks}


def answered(model: Model, data: Any, options: ReadOptions) -> Iterator[tuple[Batch, Answers]]:
    for batch in batches(model.intake, data, options, len(model.meaning.prior)):
        yield batch, model.answers(batch.table, batch.amounts)


def labelled(
    intake: Intake, meaning: Meaning, cleaning: Cleaning, data: Any, options: ReadOptions
) -> Iterator[Labelled]:
    """The rows that have a target, batch by batch. Ends with an InputError if there were none."""
    known, title, target = 0, "", meaning.target
    for batch in batches(intake, data, options, len(meaning.prior)):
        unread = [*intake.roles.names, *(each.name for each in meaning.targets)]
        raw, title = with_merges(batch.raw, cleaning.merge, unread, options), batch.raw.title
        truth, roles = meaning.read(raw, options), intake.roles.present_in(raw)
        has_truth = ~np.isnan(truth).all(axis=tuple(range(1, truth.ndim)))
        cases = roles.cases(raw, options, truth, has_truth)
        counted_rows = has_truth if cases.weights is None else has_truth & (cases.weights > 0)
        cases = cases.take(counted_rows).typed(bool(target.labels))
        known += int((cases.truth >= 0).sum()) if meaning.task in ONE_CLASS else len(cases)
        weight = intake.roles.weight
        notes = raw.notes
        if weight and not roles.weight:
            notes += (f"There is no {quote(weight.name)} here, so every row counts alike.",)
        other_tags = rows_with_other_tags(raw.columns[raw.find(target.name)], target) if target.separator else 0
        table = rows_of(batch.table, counted_rows)
        unlabelled = int((~has_truth).sum())
        yield Labelled(
            table, cases, unlabelled, len(batch.notes), notes, other_tags, batch, np.flatnonzero(counted_rows)
        )
    if not known:
        wanted = f"one of its labels ({listing(target.labels)})" if target.labels else "a number"
        raise InputError(f"{title} has no row in which {quote(target.name)} is {wanted}, so there is nothing to score.")


def answer_labelled(model: Model, parts: Iterable[Labelled]) -> tuple[Cases, Answers, tuple[str, ...]]:
    """All the rows' cases and answers, and notes on them."""
    cases, answers, unlabelled, noted, without, other_tags = [], [], 0, 0, 0, 0
    for part in parts:
        cases.append(part.cases)
        answers.append(model.answers(part.table, part.cases.amounts))
        unlabelled, noted, other_tags = unlabelled + part.unlabelled, noted + part.noted, other_tags + part.other_tags
        without += int(model.lacks_suspects(part.table).sum()) if model.suspects else 0
    joined = Cases.joined(cases)
    suspects = listing(model.suspects) if model.suspects else ""
    helped = (len(joined) - without) * bool(suspects)
    notes: dict[str, Any] = {
        "Left out {} with no readable target.": unlabelled,
        "Counted {} as wrong, for a label that training never had.": (joined.truth < 0).sum()
        * (model.meaning.task in ONE_CLASS),
        "Ignored tags that training never had, in {}.": other_tags,
        "Found cells that are unreadable, unseen, extreme or against a rule in {}; predict names them.": noted,
        "Answered {} with the help of a suspected leak ({suspects}), which may flatter the score.": helped,
    }
    told = (text.format(counted(int(count), "row"), suspects=suspects) for text, count in notes.items() if count)
    return joined, Answers.joined(answers), (*part.reading_notes, *told)
