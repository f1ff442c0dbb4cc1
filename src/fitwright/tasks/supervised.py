"""Fitting a model to a table with a target."""

import math
import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401 (its BLAS must be loaded before its threads can be limited)
from threadpoolctl import threadpool_limits

from fitwright.data.table import Table
from fitwright.errors import InputError
from fitwright.evaluate.conformal import fit_spread
from fitwright.evaluate.scoring import CROSS_VALIDATED_NOISE, evaluation, finite
from fitwright.features.encoding import Encoding
from fitwright.features.step import Matrix
from fitwright.model.model import Model, Predictor, rows_of
from fitwright.model.record import Entry, Outcome, Record
from fitwright.model.run import Run, Watcher
from fitwright.problem.criteria import Criterion
from fitwright.problem.folds import seal
from fitwright.problem.problem import Budget, Problem
from fitwright.report.findings import screening_notes
from fitwright.search.policy import BASELINE
from fitwright.search.search import Course, Found, follow, learners_for, search
from fitwright.search.selection import Allowance
from fitwright.tasks.new_data import Labelled, labelled, score_answers
from fitwright.tasks.training_table import FEWEST_ROWS, TrainingTable, read_training_table
from fitwright.version import VERSION

CAUTIOUS_SHARE = 0.6  # of the time, when there is a suspected leak
SEALED_SHARE = 0.5  # of the time, when the members must then learn the held-out rows too


@dataclass(frozen=True)
class Assignment:
    training: TrainingTable
    criterion: Criterion
    budget: Budget
    sealed: np.ndarray
    test: list[Labelled]
    watcher: Watcher


@dataclass(frozen=True)
class Result:
    predictor: Predictor
    outcome: Outcome
    notes: tuple[str, ...]
    interrupted: bool


def fit(
    data: Any,
    problem: Problem,
    budget: Budget,
    test: Any,
    replayed: Record | None,
    started: float,
    watcher: Watcher,
) -> Run:
    deadline = math.inf if replayed else started + 0.99 * budget.seconds - 0.05
    training = read_training_table(data, problem, budget.seed)
    learners_for(budget, training.meaning.task)
    criterion = problem.criterion_for(training.meaning.task)
    sealed, test_rows = _sealed_test(training, problem, budget, test)
    notes = (*training.notes, *screening_notes(training.left_out, training.suspects))
    for note in notes:
        watcher.note(note)

    job = Assignment(training, criterion, budget, sealed, test_rows, watcher)
    table, fingerprint = training.table, training.fingerprint()
    late = ("Starting and reading used up the time, so this is only a baseline. Give more --seconds.",) * (
        time.monotonic() > deadline
    )
    innocent = Table(
        table.schema.select(name for name in table.schema.names if name not in training.suspects),
        table.values,
        table.rows,
    )
    is_same = replayed is not None and replayed.fingerprint == fingerprint
    with threadpool_limits(1, "blas"):
        cautious = _learn(
            job,
            innocent,
            _share(deadline, CAUTIOUS_SHARE if training.suspects else 1),
            replayed.cautious if replayed else None,
            is_same,
        )
        trusting = None
        if training.suspects and not cautious.interrupted and (replayed is None or replayed.trusting):
            trusting = _learn(job, table, deadline, replayed.trusting if replayed else None, is_same)

    seconds = round(time.monotonic() - started, 2)
    record = Record(
        VERSION,
        problem,
        budget,
        table.rows,
        fingerprint,
        seconds,
        training.left_out,
        training.suspects,
        cautious.outcome,
        trusting.outcome if trusting else None,
    )
    schema = table.schema if trusting else innocent.schema
    model = Model(
        schema, training.meaning, criterion.name, cautious.predictor, trusting.predictor if trusting else None, record
    )
    stopped = ("Interrupted: this is the best model so far.",) * (
        cautious.interrupted or bool(trusting and trusting.interrupted)
    )
    other = ("The data differs from that of the replayed model, so its members were trained and scored anew.",) * (
        replayed is not None and not is_same
    )
    return Run(model, notes, late + stopped + other + (() if late else cautious.notes))


def _share(deadline: float, share: float) -> float:
    now = time.monotonic()
    return now + share * (deadline - now)


def _sealed_test(
    training: TrainingTable, problem: Problem, budget: Budget, test: Any
) -> tuple[np.ndarray, list[Labelled]]:
    """The mask of training rows that the search must not see, and the rows of the test."""
    table, sealed = training.table, np.zeros(training.table.rows, bool)
    if test is not None and problem.holdout:
        raise InputError("Both --test and --holdout were given. Choose one of them.")
    if test is not None:
        options = replace(problem.reading, kinds={})
        return sealed, list(labelled(table.schema, tuple(training.suspects), training.meaning.target, test, options))
    if not problem.holdout:
        return sealed, []
    sealed = seal(training.target, problem.holdout, budget.seed)
    if not sealed.any() or np.count_nonzero(~sealed) < FEWEST_ROWS:
        raise InputError(
            f"--holdout {problem.holdout} of {table.rows} rows leaves too few to test or to learn from. Change it."
        )
    return sealed, [Labelled(rows_of(table, sealed), training.truth[sealed], 0, 0)]


def _learn(job: Assignment, table: Table, deadline: float, replayed: Outcome | None, is_same: bool) -> Result:
    """One search, or one replay, on the columns of `table`."""
    encoding, training = Encoding.of(table), job.training
    matrix = encoding.matrix(table)
    course = Course(
        matrix,
        training.target,
        job.sealed,
        job.budget,
        _share(deadline, SEALED_SHARE if job.sealed.any() else 1),
        _ticker(job),
    )
    if replayed:
        found = follow(course, replayed.plan)
        if found is None:
            raise KeyboardInterrupt
    else:
        found = search(
            course,
            learners_for(job.budget, training.meaning.task),
            _allowance(job.budget, len(matrix.levels)),
        )
    predictor, notes = _predictor(encoding, matrix, found, training), found.notes
    outcome = replayed if replayed and is_same else _outcome(job, found)
    if job.test:
        truth = [part.truth for part in job.test]
        answers = [training.meaning.answers(predictor.scores(part.table)) for part in job.test]
        outcome = replace(outcome, test=score_answers(training.meaning, job.criterion, truth, answers))
    if job.sealed.any() and not found.interrupted and (replayed is None or replayed.plan.learns_sealed):
        refitted = follow(replace(course, deadline=deadline), found.plan, learn_sealed=True)
        if refitted:
            predictor = _predictor(encoding, matrix, refitted, training)
            outcome = replace(outcome, plan=replace(outcome.plan, learns_sealed=True))
        notes += (
            "After the test, the model was trained again with the held-out rows."
            if refitted
            else "There was no time left to learn from the held-out rows too.",
        )
    if found.unhurried is not None:
        free = job.criterion.measure(
            training.truth[found.judged], training.meaning.answers(found.unhurried).values
        ).value
        notes += (f"Without the limit on latency, {job.criterion.name} would be {free:.4g}.",)
    return Result(predictor, outcome, notes, found.interrupted)


def _allowance(budget: Budget, columns: int) -> Allowance:
    if budget.max_latency_ms is None:
        return Allowance()
    left = max(1e6 * budget.max_latency_ms - 1.5e5 - 5e3 * columns, 3e4)
    return Allowance(left, left, fewest_folds=1)


def _ticker(job: Assignment) -> Any:
    def tick(trials: int, loss: float) -> None:
        if job.training.target.classes:
            job.watcher.searching(trials, "log_loss", finite(loss))
        else:
            job.watcher.searching(trials, "rmse", finite(math.sqrt(2 * loss) * job.training.meaning.units.scale))

    return tick


def _predictor(encoding: Encoding, matrix: Matrix, found: Found, training: TrainingTable) -> Predictor:
    if training.target.classes:
        return Predictor(encoding, found.blend, None)
    judged = Matrix(matrix.values[found.judged], matrix.levels)
    return Predictor(encoding, found.blend, fit_spread(judged, found.blended, training.target.values[found.judged]))


def _outcome(job: Assignment, found: Found) -> Outcome:
    meaning, criterion, truth = job.training.meaning, job.criterion, job.training.truth[found.judged]
    baselines = {tried.name: tried.scores for tried in found.tried if tried.name == BASELINE}
    estimate = evaluation(meaning, criterion, truth, meaning.answers(found.scores), baselines, CROSS_VALIDATED_NOISE)
    entries = [
        Entry(
            tried.name,
            finite(criterion.measure(truth, meaning.answers(tried.scores).values).value),
            round(tried.weight, 4),
            round(tried.seconds, 2),
        )
        for tried in found.tried
    ]
    entries.append(Entry("constant", estimate.comparisons[0].value, float(not found.blend.members), 0.0))
    entries.sort(key=lambda entry: (entry.value or 0) * (-1 if criterion.higher_is_better else 1))
    return Outcome(estimate, tuple(entries), found.plan)
