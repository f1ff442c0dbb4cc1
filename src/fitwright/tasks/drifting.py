"""Setting new rows against those that a model learned from."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fitwright.data.describing import COMMON_ROWS, Speller
from fitwright.data.new_rows import read_new_rows
from fitwright.data.raw import RawTable, ReadOptions
from fitwright.data.spelling import quote
from fitwright.errors import InputError
from fitwright.evaluation.deciding import stated_judge
from fitwright.evaluation.scoring import evaluation
from fitwright.explanation.importance import sensitivities
from fitwright.explanation.probe import Probe, cells_of
from fitwright.explanation.sample import some_rows
from fitwright.model.model import Model
from fitwright.model.portrait import Portrait
from fitwright.monitoring import drift as tests
from fitwright.monitoring.column_drift import FEWEST_ROWS, ColumnDrift, NewColumn
from fitwright.monitoring.drift import Drift
from fitwright.monitoring.joint import joint_change
from fitwright.monitoring.portraying import answer_columns, moments_of, portrait_of
from fitwright.monitoring.unlabelled_loss import assumption, estimated_score
from fitwright.problem.cases import Answers
from fitwright.problem.roles import keys_of
from fitwright.tasks.judged_rows import can_score, judged, queries_of, read_for

MOST_CELLS, MOST_JOINT_ROWS = 5_000_000, 20_000
ANSWERING_NANOSECONDS, RELIANCE_NANOSECONDS = 6e7, 3e7
FEWEST_ANSWERED, MOST_ANSWERED, MOST_SCORED = 500, 5000, 20_000

Unseen = dict[str, Counter[str]]


@dataclass(frozen=True)
class ReadRows:
    raw: RawTable
    cells: np.ndarray
    unseen: Unseen

    @classmethod
    def of(cls, model: Model, raw: RawTable, options: ReadOptions) -> ReadRows:
        raw = raw.take(some_rows(raw.rows, max(MOST_CELLS // (len(model.schema.columns) + 1), MOST_ANSWERED)))
        new = read_new_rows(model.schema, raw, options, model.optional + model.spared)
        return cls(raw, cells_of(new.table, model.schema.names), defaultdict(Counter, new.unseen))

    def answered(self, model: Model) -> tuple[Answers, np.ndarray | None]:
        """For as many as can be answered in a moment. Also the amounts that their costs depend on."""
        probe = Probe(model)
        most = np.clip(ANSWERING_NANOSECONDS / probe.nanoseconds, FEWEST_ANSWERED, MOST_ANSWERED)
        cells = self.cells[some_rows(len(self.cells), most)]
        amounts = model.roles.amounts_in(dict(zip(model.schema.names, cells.T, strict=True)))
        return model.answers(probe.cleaned(cells), amounts), amounts

    def columns(self, model: Model, portrait: Portrait, tested: list[int]) -> list[ColumnDrift]:
        columns, speller = model.schema.columns, Speller(self.raw)
        found = (NewColumn(columns[at], self.cells[:, at], self.unseen[columns[at].name], speller) for at in tested)
        pairs = zip(found, tested, strict=True)
        return tests.corrected([new.against(portrait.columns[at]) for new, at in pairs], tests.COLUMNS_SHARE)


def tested_columns(model: Model) -> list[int]:
    """Later rows are meant to differ in their time, and to lack suspected leaks."""
    spared = {*model.optional, model.roles.time and model.roles.time.name}
    return [at for at, name in enumerate(model.schema.names) if name not in spared]


def drifted_columns(model: Model, raw: RawTable, options: ReadOptions) -> list[ColumnDrift]:
    """The quick part of `drift`, which asks the model nothing."""
    assert model.portrait
    return [
        each
        for each in ReadRows.of(model, raw, options).columns(model, model.portrait, tested_columns(model))
        if each.changes
    ]


def drift(whole: Model, data: Any, options: ReadOptions, against: Any = None) -> Drift:
    model, raw = replace(whole, trusting=None), read_for(whole, data, options)
    portrait, typical, usual = _reference(model, against, options)
    new, tested, names = ReadRows.of(model, raw, options), tested_columns(model), model.schema.names
    often = COMMON_ROWS * max(new.raw.rows / portrait.rows, 1)
    for name, known in usual.items():  # these are gaps in the portrait, so only a common stranger is news
        new.unseen[name] = Counter(
            {text: rows for text, rows in new.unseen[name].items() if rows >= often and text not in known}
        )
    moves = sensitivities(Probe.of(model), typical, RELIANCE_NANOSECONDS)
    columns = tests.ranked(new.columns(model, portrait, tested), [moves.get(at, 0.0) for at in tested])
    some = new.cells[some_rows(len(new.cells), MOST_JOINT_ROWS)]
    joint = joint_change(portrait, some, names, set(tested), tests.FALSE_ALARMS * tests.JOINT_SHARE)
    joint = joint and replace(joint, p_value=min(joint.p_value / tests.JOINT_SHARE, 1.0))

    answers, amounts = new.answered(model)
    pairs = zip(answer_columns(model.meaning, answers), portrait.answers, strict=False)
    of_answers = [NewColumn(*answered, Counter(), Speller()).against(old) for answered, old in pairs]
    is_telling = raw.rows and portrait.is_skilled  # or else its answers differ only by the luck of the folds
    least = (
        tests.least_change_of_answers(portrait.moments, moments_of(model.meaning, answers)) if is_telling else np.inf
    )
    predictions = tests.corrected(of_answers, tests.ANSWERS_SHARE, least)
    notes = [*raw.notes, *[f"A random {new.raw.rows:,} of the rows were tested."] * (new.raw.rows < raw.rows)]
    if (clock := model.roles.time) and clock.name in names:
        notes.append(f"{quote(clock.name)} was not tested, since later rows are meant to differ in their time.")
    expected = model.record.cautious.estimate.score
    found = Drift(raw.name, raw.rows, portrait.rows, columns, joint, tuple(predictions), expected, notes=tuple(notes))
    if raw.rows >= FEWEST_ROWS and (estimated := estimated_score(model, answers, amounts)):
        found = replace(found, estimated=estimated, assumption=assumption(model))
    return _with_labels(found, model, raw, options)


def _reference(model: Model, against: Any, options: ReadOptions) -> tuple[Portrait, np.ndarray, Unseen]:
    """Also some rows on which to see what the model relies on, and their categories that it lacks."""
    if against is None:
        if model.portrait is None or model.reference is None:
            raise InputError(
                "This model was saved without a portrait of its training rows. "
                "Give those rows with --against FILE, or fit it again."
            )
        return model.portrait, model.reference, {}
    old = ReadRows.of(model, read_for(model, against, options), options)
    if not len(old.cells):
        raise InputError(f"{old.raw.title} has a header but no rows to compare with.")
    group, answers = model.roles.group or model.roles.query, old.answered(model)[0]
    groups = keys_of(old.raw, group) if group and old.raw.has(group) else None
    portrait = portrait_of(model.schema.columns, old.cells, groups, model.meaning, answers, None, old.raw.rows)
    return portrait, old.cells, dict(old.unseen)


def _with_labels(found: Drift, model: Model, raw: RawTable, options: ReadOptions) -> Drift:
    some = raw.take(some_rows(raw.rows, MOST_SCORED, queries_of(model, raw)))
    if raw.rows < FEWEST_ROWS or not can_score(model, some, options):
        return found
    try:
        rows = judged(model, some, options)
    except InputError as error:
        return replace(found, notes=(*found.notes, f"The labels were not scored. {error}"))
    judge = stated_judge(model.meaning, model.criterion)
    if rows.seen:
        return replace(
            found, notes=(*found.notes, "The model learned from many of these rows, so they are not scored.")
        )
    measured = evaluation(judge, rows.cases, rows.answers, {})
    return replace(
        found,
        measured=measured,
        has_decayed=tests.is_decay(found.expected, measured.score, judge.criterion.higher_is_better),
    )
