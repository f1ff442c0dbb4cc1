"""Gathering the evidence for a model's report."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from fitwright.data.describing import Speller
from fitwright.data.raw import DEFAULTS, ReadOptions
from fitwright.diagnosis import curves
from fitwright.diagnosis.capacity import capacity
from fitwright.diagnosis.evidence import Evidence
from fitwright.diagnosis.learning_curve import learning_curve
from fitwright.diagnosis.mislabels import mislabels
from fitwright.diagnosis.mismatch import Mismatch, mismatch
from fitwright.diagnosis.shift import shifts
from fitwright.diagnosis.slices import weak_slices
from fitwright.errors import InputError
from fitwright.evaluation.deciding import Judge, smooth_criterion, stated_criterion
from fitwright.evaluation.own_criterion import own_criterion
from fitwright.evaluation.scoring import evaluation
from fitwright.explanation.effects import effect
from fitwright.explanation.importance import by_sensitivity, importances
from fitwright.explanation.interactions import interactions
from fitwright.explanation.probe import Probe
from fitwright.explanation.sample import Sample, some_rows
from fitwright.model.model import Model
from fitwright.problem.target import NUMBERS, Task
from fitwright.reports.findings import screening_notes, without_cells
from fitwright.reports.words import roughly
from fitwright.tasks.auditing import audits
from fitwright.tasks.excerpt import most_rows
from fitwright.tasks.explaining import read_cells
from fitwright.tasks.judged_rows import queries_of, read_for, sample_of
from fitwright.tasks.memory import Memory
from fitwright.tasks.remembering import remembered

MOST_EFFECTS = 6
COMPLEXITY_SECONDS, LEARNING_SECONDS = 2.0, 1.1
NO_ROWS = "needs labelled rows, and a saved model holds none. Give its training data, or other rows."


@dataclass(frozen=True)
class Wishes:
    data: Any = None
    options: ReadOptions = DEFAULTS
    sensitive: tuple[str, ...] = ()
    real_use: Any = None
    include_rows: bool = False
    criterion: Callable[..., Any] | None = None  # the user's own, if the model was fitted for one


def gather(model: Model, memory: Memory | None, notes: tuple[str, ...], wishes: Wishes) -> Evidence:
    """A report is about the model behind the headline score, which reads no suspected leak."""
    with threadpool_limits(1, "blas"), np.errstate(all="ignore"):
        found = _gather(model, memory, wishes)
    told = (*notes, *screening_notes(model.record.left_out, model.record.suspects), *found.notes)
    return replace(found, notes=tuple(dict.fromkeys(told if wishes.include_rows else map(without_cells, told))))


def _gather(whole: Model, memory: Memory | None, wishes: Wishes) -> Evidence:
    probe, model = Probe.of(whole, is_cautious=True), replace(whole, trusting=None)
    if wishes.data is not None:
        memory, notes = remembered(whole, wishes.data, memory)
        if memory is None:
            return _of_new_rows(probe, model, wishes)
        return replace(_of_training(probe, model, memory, wishes), notes=notes)
    if memory is not None:
        return _of_training(probe, model, memory, wishes)
    for option, given in (("--sensitive", wishes.sensitive), ("--real-use", wishes.real_use is not None)):
        if given:
            raise InputError(f"{option} {NO_ROWS}")
    if model.reference is None:
        return Evidence()
    return _explained(Evidence(), probe, model.reference, by_sensitivity(probe, model.reference), None)


def _of_training(probe: Probe, model: Model, memory: Memory, wishes: Wishes) -> Evidence:
    sample = memory.sample(model, wishes.include_rows)
    found = _of_sample(probe, model, sample, wishes, wishes.sensitive or model.record.problem.sensitive, memory)
    return replace(
        found,
        capacity=capacity(memory.trace, memory.loss, time.monotonic() + COMPLEXITY_SECONDS),
        learning=learning_curve(memory.trace, memory.cases, memory.loss, LEARNING_SECONDS),
    )


def _of_new_rows(probe: Probe, model: Model, wishes: Wishes) -> Evidence:
    raw = read_for(model, wishes.data, wishes.options)
    sample, judged = sample_of(probe, model, raw, wishes.options, wishes.include_rows)
    if judged.seen:
        raise InputError(
            f"The model learned from {roughly(judged.seen)} of the rows of {raw.name}, which would flatter it. "
            "Give rows that it has not seen, or its training data exactly as it was."
        )
    sensitive = wishes.sensitive or tuple(filter(raw.has, model.record.problem.sensitive))
    criterion = stated_criterion(model.meaning, model.criterion)
    criterion = own_criterion(wishes.criterion, model.meaning, sample.cases)[0] if wishes.criterion else criterion
    scored = evaluation(Judge(model.meaning, criterion), sample.cases, sample.answers, {})
    found = _of_sample(probe, model, sample, wishes, sensitive, None)
    return replace(found, evaluation=replace(scored, notes=judged.notes), notes=judged.notes)


def _of_sample(
    probe: Probe, model: Model, sample: Sample, wishes: Wishes, sensitive: tuple[str, ...], memory: Memory | None
) -> Evidence:
    meaning, cases, answers = model.meaning, sample.cases, sample.answers
    assert sample.speller.raw is not None
    fairness, shifted = audits(probe, sample, sensitive), _mismatch(probe, model, sample, wishes, memory)
    importance = importances(probe, sample, smooth_criterion(meaning, model.criterion))
    strongest = [each.column for each in importance.columns if each.column is not None]
    ranked = [model.schema.names.index(name) for name in strongest]
    criterion = stated_criterion(meaning, model.criterion)
    found = Evidence(
        len(sample),
        sample.speller.raw.name,
        classes=curves.of_classes(meaning, criterion, cases, answers) if meaning.target.labels else None,
        numbers=curves.of_numbers(meaning, cases, answers) if meaning.task in NUMBERS else (),
        ranking=curves.of_ranking(meaning, cases, answers) if meaning.task is Task.RANKING else None,
        importance=importance,
        slices=weak_slices(probe, sample, list(dict.fromkeys([*ranked, *probe.used]))),
        mislabels=mislabels(meaning, sample, strongest),
        mismatch=shifted,
        fairness=fairness,
    )
    return _explained(found, probe, sample.cells, ranked, sample)


def _explained(found: Evidence, probe: Probe, cells: np.ndarray, ranked: list[int], sample: Sample | None) -> Evidence:
    speller = sample.speller if sample else Speller()
    varied = [at for at in ranked[: 2 * MOST_EFFECTS] if len(np.unique(cells[:, at])) > 1]
    effects = tuple(effect(probe, cells, at, speller) for at in varied[:MOST_EFFECTS])
    return replace(found, effects=effects, interactions=interactions(probe, cells, varied, speller, sample))


def _mismatch(probe: Probe, model: Model, sample: Sample, wishes: Wishes, memory: Memory | None) -> Mismatch | None:
    if wishes.real_use is None:
        return None
    raw, real, learned = read_for(model, wishes.real_use, wishes.options), None, None
    raw = raw.take(some_rows(raw.rows, most_rows(len(raw.columns), 0), queries_of(model, raw)))
    after = read_cells(model, raw, wishes.options, raw.rows), Speller(raw)
    has_targets = all(raw.has(each.name) for each in model.meaning.targets)
    if has_targets and not np.isnan(model.meaning.read(raw, wishes.options)).all():
        real = sample_of(probe, model, raw, wishes.options, False)[0]
    before = sample.cells, sample.speller
    if memory:
        before = memory.cells, Speller(memory.raw, memory.numbers, wishes.include_rows)
        rows = some_rows(len(sample), 5000, sample.cases.queries)
        cases = sample.cases.take(rows)
        learned = cases, probe.model.answers(probe.cleaned(sample.cells[rows]), cases.amounts)
    # Later rows are meant to differ in their time.
    clock = model.roles.time.name if model.roles.time else None
    found = shifts(probe.columns, [at for at in probe.used if probe.columns[at].name != clock], before, after)
    return mismatch(smooth_criterion(model.meaning, model.criterion), learned, sample, real, raw.rows, found)
