"""Fitting a model to a table with a target."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fitwright.evaluation.deciding import Judge
from fitwright.evaluation.own_criterion import own_criterion
from fitwright.explanation.probe import Probe
from fitwright.explanation.reference import typical_rows
from fitwright.learners.learner import Learner
from fitwright.model.intake import Intake
from fitwright.model.model import Model, Predictor, rows_of
from fitwright.model.record import Record
from fitwright.model.run import Run, Watcher
from fitwright.model.sketch import Sketch
from fitwright.problem.criteria import criterion_named
from fitwright.problem.problem import Budget, Problem
from fitwright.problem.target import Task
from fitwright.reports.findings import screening_notes
from fitwright.search.roster import check_request, known_learners
from fitwright.tasks.joining import join
from fitwright.tasks.learning import TEST_ROW_SECONDS, Assignment, learn, part_of_time
from fitwright.tasks.memory import Memory
from fitwright.tasks.new_data import batches
from fitwright.tasks.sealing import flattery_notes, sealed_test
from fitwright.tasks.side_tables import Offered
from fitwright.tasks.training_table import TrainingTable, read_training_table
from fitwright.tasks.worth_labelling import MOST_CONSIDERED, worth_labelling
from fitwright.version import VERSION

CAUTIOUS_SHARE = 0.6  # of the time, when there is a suspected leak
OTHER_DATA = "The data differs from that of the replayed model, so its members were trained and scored anew."


@dataclass(frozen=True)
class Request:
    problem: Problem
    budget: Budget
    test: Any = None
    replayed: Record | None = None
    # The user's own code, which no model file holds.
    criterion: Callable[..., Any] | None = None
    learners: tuple[Learner, ...] = ()
    real_use: Any = None  # rows that a report will need the model to read
    offered: Offered = field(default_factory=Offered)


def fit(data: Any, request: Request, started: float, watcher: Watcher) -> tuple[Run, Memory]:
    problem, budget, replayed = request.problem, request.budget, request.replayed
    deadline = math.inf if replayed else started + 0.99 * budget.seconds - 0.05
    known = known_learners(request.learners, (*budget.learners, *budget.settings))
    check_request(budget, known)
    if joined := join(data, problem, request.offered):
        data, problem = joined.rows, joined.problem
        request = replace(
            request, test=joined.likewise(request.test, True), real_use=joined.likewise(request.real_use, False)
        )
    training = read_training_table(data, problem, budget.seed, budget.seconds)
    suspects, fingerprint = training.suspects, training.fingerprint()
    is_same = replayed is not None and replayed.fingerprint == fingerprint
    sealed, test_rows = sealed_test(training, problem, budget, request.test)
    if request.real_use is not None:
        next(batches(training.intake, request.real_use, replace(problem.reading, kinds={}), 0))
    judge, seconds = _judge(training, request.criterion)
    seconds += TEST_ROW_SECONDS * min(training.unlabelled.rows, MOST_CONSIDERED)
    job = Assignment(training, judge, problem, budget, known, sealed, test_rows, is_same, seconds, watcher)
    findings = (*training.notes, *screening_notes(training.left_out, suspects))
    findings += () if request.test is None else flattery_notes(training, test_rows)
    for finding in findings:
        watcher.note(finding)

    everything, innocent = training.table.schema, training.innocent
    cautious_deadline = part_of_time(deadline, CAUTIOUS_SHARE if suspects and innocent.columns else 1)
    cautious = learn(job, innocent, cautious_deadline, replayed.cautious if replayed else None)
    trusting = None
    if suspects and not cautious.interrupted and (replayed is None or replayed.trusting):
        trusting = learn(job, everything, deadline, replayed.trusting if replayed else None)

    members = [recipe for each in (cautious, trusting) if each for recipe in each.outcome.plan.recipes]
    keepers = sorted({recipe.learner for recipe in members if known[recipe.learner].keeps_rows})
    record = Record(
        version=VERSION,
        problem=problem,
        budget=budget,
        rows=training.table.rows,
        fingerprint=fingerprint,
        holds_rows=budget.include_rows or bool(keepers),
        worth_labelling=_worth_labelling(training, cautious.predictor),
        seconds=round(time.monotonic() - started, 2),
        left_out=training.left_out,
        suspects=suspects,
        cautious=cautious.outcome,
        trusting=trusting.outcome if trusting else None,
    )
    intake = training.intake
    if suspects and not trusting:
        intake = Intake.of(intake.schema, intake.cleaner, intake.roles, innocent.names, ())
    memory = Memory.of(training, intake.schema, cautious.trace)
    predictors = cautious.predictor, trusting.predictor if trusting else None
    model = Model(
        intake.schema,
        training.meaning,
        training.criterion,
        *predictors,
        record,
        intake.optional,
        intake.cleaner,
        intake.roles,
        sides=joined.sides if joined else None,
    )
    sketch = Sketch.of(model.needed(memory.cells), memory.cases.truth)
    reference = typical_rows(Probe.of(model), memory.cells)
    model = replace(model, reference=reference, sketch=sketch, portrait=memory.portrait(model))
    notes = [*cautious.notes, *(trusting.notes if trusting else ()), *[OTHER_DATA] * (bool(replayed) and not is_same)]
    notes += [f"The model holds training rows, which {' and '.join(keepers)} cannot do without."] * bool(keepers)
    return Run(model, findings, tuple(dict.fromkeys(notes))), memory


def _judge(training: TrainingTable, own: Callable[..., Any] | None) -> tuple[Judge, float]:
    """Also the seconds that its scoring will take, where that is more than a moment."""
    meaning = training.meaning
    if own is None:
        return Judge(meaning, criterion_named(training.criterion, meaning.terms)), 0.0
    criterion, seconds = own_criterion(own, meaning, training.cases)
    return Judge(meaning, criterion), seconds


def _worth_labelling(training: TrainingTable, predictor: Predictor) -> tuple[int, ...]:
    meaning = training.meaning
    if not training.unlabelled.rows or meaning.task is Task.RANKING or not predictor.encoding.sources:
        return ()
    table = rows_of(training.unlabelled, np.arange(training.unlabelled.rows) < MOST_CONSIDERED)
    answers = meaning.answers(predictor.scores(table))
    chosen = worth_labelling(predictor.encoding.matrix(table), answers, meaning.task is Task.MULTILABEL)
    return tuple((training.unlabelled_rows[chosen] + 1).tolist())
