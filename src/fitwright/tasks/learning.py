"""One search or replay on some of a training table's columns, with its scores and its sealed test."""

import math
import time
from dataclasses import dataclass, replace

import numpy as np
import scipy.linalg  # noqa: F401 (its BLAS must be loaded before its threads can be limited)
from threadpoolctl import threadpool_limits

from fitwright.data.table import Schema, Table
from fitwright.evaluation.conformal import fit_spread
from fitwright.evaluation.deciding import Judge
from fitwright.evaluation.scoring import evaluation, finite
from fitwright.evaluation.training_loss import UNNAMED, TrainingLoss
from fitwright.features.encoding import Encoding
from fitwright.features.step import Matrix
from fitwright.learners.learner import Learner, Shape
from fitwright.model.decision import Decision
from fitwright.model.file import stored_bytes
from fitwright.model.model import Predictor
from fitwright.model.record import Entry, Outcome
from fitwright.model.run import Watcher
from fitwright.model.spread import Spread
from fitwright.problem.cases import Answers, Cases
from fitwright.problem.problem import Budget, Problem
from fitwright.reports.words import number, title
from fitwright.search.course import Course, Found
from fitwright.search.narrowing import first_steps, narrowed
from fitwright.search.search import follow, search
from fitwright.search.selection import Allowance
from fitwright.search.trace import Trace
from fitwright.tasks.new_data import Labelled
from fitwright.tasks.training_table import TrainingTable

SEALED_SHARE = 0.5  # of the time, when the members must then learn the held-out rows too
TEST_ROW_SECONDS = 6e-5
MOST_PROGRESS = 100


@dataclass(frozen=True)
class Assignment:
    training: TrainingTable
    judge: Judge
    problem: Problem
    budget: Budget
    known: dict[str, Learner]
    sealed: np.ndarray
    test: list[Labelled]
    is_same_data: bool  # as that of the model being replayed
    scoring_seconds: float  # to keep back from each search
    watcher: Watcher

    def tick(self, trials: int, loss: float) -> None:
        self.watcher.searching(
            trials, self.loss.name, None if self.loss.name == UNNAMED else finite(self.loss.shown(loss))
        )

    @property
    def loss(self) -> TrainingLoss:
        return TrainingLoss.of(self.training.meaning, self.training.target)


@dataclass(frozen=True)
class Learned:
    predictor: Predictor
    outcome: Outcome
    notes: tuple[str, ...]
    interrupted: bool
    trace: Trace


def part_of_time(deadline: float, share: float) -> float:
    now = time.monotonic()
    return now + share * (deadline - now)


def learn(job: Assignment, schema: Schema, deadline: float, replayed: Outcome | None) -> Learned:
    with threadpool_limits(1, "blas"):
        return _learn(job, schema, deadline, replayed)


def _learn(job: Assignment, schema: Schema, deadline: float, replayed: Outcome | None) -> Learned:
    table, meaning = replace(job.training.table, schema=schema), job.training.meaning
    encoding = Encoding.of(table, looks_ahead=job.training.target.times is not None)
    course = _course(job, encoding, table, deadline)
    allowance = Allowance.within(job.budget.max_latency_ms, course.shape.columns, len(meaning.prior))
    found = follow(course, replayed.plan) if replayed else search(course, allowance)
    if found is None:  # a replay has no deadline, so the user stopped it
        raise KeyboardInterrupt

    predictor, notes = _predictor(job, encoding, course.matrix, found), list(found.notes)
    outcome = replayed if replayed and job.is_same_data else _outcome(job, found, predictor.decision)
    if job.test:
        answers = Answers.joined([predictor.answers(meaning, part.table, part.cases.amounts) for part in job.test])
        outcome = replace(
            outcome, test=evaluation(job.judge, Cases.joined([part.cases for part in job.test]), answers, {})
        )
    if job.sealed.any() and not found.interrupted and (replayed is None or replayed.plan.learns_sealed):
        if again := follow(replace(course, deadline=deadline), found.plan, learn_sealed=True):
            predictor = _predictor(job, encoding, course.matrix, again)
            outcome = replace(outcome, plan=replace(outcome.plan, learns_sealed=True))
            notes.append("After the test, the model was trained again with the held-out rows.")
        else:
            notes.append("There was no time left to learn from the held-out rows too.")
    for words, scores in found.otherwise.items():
        theirs, ours = (number(_measured(job, found, each, predictor.decision)) for each in (scores, found.scores))
        notes.append(f"{words}, {title(job.judge.criterion.name)} would be {theirs} instead of {ours}.")
    trace = Trace.of(course, found, job.training.excerpt.rows)
    return Learned(predictor, outcome, tuple(notes), found.interrupted, trace)


def _course(job: Assignment, encoding: Encoding, table: Table, deadline: float) -> Course:
    training, matrix = job.training, encoding.matrix(table)
    afterwards = job.scoring_seconds + TEST_ROW_SECONDS * sum(part.table.rows for part in job.test)
    ends = part_of_time(deadline, SEALED_SHARE if job.sealed.any() else 1)
    ends = max(ends - afterwards, part_of_time(ends, 0.5))
    directions = tuple(training.monotone.get(source.column, 0) for source in encoding.sources)
    target, cleaner = training.target, training.intake.cleaner
    rescaled = {step.column for step in cleaner.rescalings}.union(*(step.writes for step in cleaner.lengths))
    scaled = tuple(at for at, source in enumerate(encoding.sources) if source.column in rescaled)
    shape = Shape(
        table.rows, len(directions), target.outputs, 0.0, target.classes, directions * any(directions), scaled
    )
    unlabelled, validation = encoding.apply(training.unlabelled), job.problem.validation
    known = narrowed(job.known, first_steps(job.problem, job.budget.seconds))
    shape = replace(shape, scaled=()) if job.problem.reduce else shape
    return Course(
        matrix, target, job.sealed, unlabelled, shape, validation, training.gap, known, job.budget, ends, job.tick
    )


def _predictor(job: Assignment, encoding: Encoding, matrix: Matrix, found: Found) -> Predictor:
    meaning, target = job.training.meaning, job.training.target.take(found.judged)
    decision = job.judge.decision(job.training.cases.take(found.judged), meaning.answers(found.blended))
    judged = Matrix(matrix.values[found.judged if meaning.centres else slice(0)], matrix.levels)
    truths = target.values.reshape(len(target), -1)

    def spread(at: int) -> Spread:
        rows, is_lopsided = target.rows_with(at), meaning.kinks is not None
        rows = rows if truths[rows].size else slice(None)  # with no held-out value, the stand-ins give a rough width
        inputs = replace(judged, values=judged.values[rows])
        return fit_spread(inputs, found.blended[rows], truths[rows, at], at, is_lopsided)

    return Predictor(encoding, found.blend, tuple(map(spread, meaning.centres)), decision)


def _measured(job: Assignment, found: Found, scores: np.ndarray, decision: Decision) -> float | None:
    judge, cases = job.judge, job.training.cases.take(found.judged)
    return finite(judge.criterion.measure(cases, judge.decided(decision, cases, judge.meaning.answers(scores))).value)


def _outcome(job: Assignment, found: Found, decision: Decision) -> Outcome:
    judge, cases = job.judge, job.training.cases.take(found.judged)

    def decided(scores: np.ndarray) -> Answers:
        return judge.fairly_decided(cases, judge.meaning.answers(scores), found.blocks % 2 == 0)

    baselines = {name: decided(scores) for name, scores in found.baselines.items()}
    estimate = evaluation(judge, cases, decided(found.scores), baselines, is_cross_validated=True)
    if not found.blend.members:  # it is the baseline, whatever the rows that it was judged on make of that
        constant, *others = estimate.comparisons
        estimate = replace(estimate, comparisons=(replace(constant, outcome="level"), *others))
    entries = [
        Entry(
            tried.candidate.recipe.name,
            _measured(job, found, tried.candidate.scaled, decision),
            round(tried.weight, 4),
            round(tried.seconds, 2),
            stored_bytes(tried.candidate.chains[0]),
        )
        for tried in found.tried
    ]
    entries.append(Entry("constant", estimate.comparisons[0].value, float(not found.blend.members), 0.0))
    entries.sort(key=lambda entry: -(entry.value or 0) * judge.criterion.sign)
    steps = [*found.progress[: -1 : 1 + len(found.progress) // MOST_PROGRESS], *found.progress[-1:]]
    progress = tuple((round(seconds, 3), job.loss.shown(loss)) for seconds, loss in steps if math.isfinite(loss))
    return Outcome(estimate, tuple(entries), found.plan, None, job.loss.name, progress)
