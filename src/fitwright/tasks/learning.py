"""One search or replay on some of a training table's columns, with its scores and its sealed test."""

import math
import time
from dataclasses import dataclass, replace

import numpy as np
import scipy.linalg  # noqa: F401 (its BLAS must be loaded before its threads can be limited)
from threadpoolctl import threadpool_limits

from fitwright.data.table import Schema
from fitwright.evaluate.conformal import fit_spread
from fitwright.evaluate.scoring import CROSS_VALIDATED_NOISE, evaluation, finite
from fitwright.features.encoding import Encoding
from fitwright.features.step import Matrix
from fitwright.learners.learner import Learner
from fitwright.model.model import Predictor
from fitwright.model.record import Entry, Outcome
from fitwright.model.run import Watcher
from fitwright.problem.criteria import Criterion
from fitwright.problem.problem import Budget
from fitwright.report.text import number, title
from fitwright.search.search import Course, Found, follow, search
from fitwright.search.selection import Allowance
from fitwright.tasks.new_data import Labelled, score_answers
from fitwright.tasks.training_table import TrainingTable

SEALED_SHARE = 0.5  # of the time, when the members must then learn the held-out rows too
TEST_ROW_SECONDS = 6e-5


@dataclass(frozen=True)
class Assignment:
    training: TrainingTable
    criterion: Criterion
    budget: Budget
    learners: list[Learner]
    sealed: np.ndarray
    test: list[Labelled]
    is_same_data: bool  # as that of the model being replayed
    watcher: Watcher

    def tick(self, trials: int, loss: float) -> None:
        if self.training.target.classes:
            self.watcher.searching(trials, "log_loss", finite(loss))
        else:
            self.watcher.searching(trials, "rmse", finite(math.sqrt(2 * loss) * self.training.meaning.units.scale))

    def measured(self, found: Found, scores: np.ndarray) -> float | None:
        answers = self.training.meaning.answers(scores).values
        return finite(self.criterion.measure(self.training.truth[found.judged], answers).value)


@dataclass(frozen=True)
class Learned:
    predictor: Predictor
    outcome: Outcome
    notes: tuple[str, ...]
    interrupted: bool


def part_of_time(deadline: float, share: float) -> float:
    now = time.monotonic()
    return now + share * (deadline - now)


def learn(job: Assignment, schema: Schema, deadline: float, replayed: Outcome | None) -> Learned:
    with threadpool_limits(1, "blas"):
        return _learn(job, schema, deadline, replayed)


def _learn(job: Assignment, schema: Schema, deadline: float, replayed: Outcome | None) -> Learned:
    training, table = job.training, replace(job.training.table, schema=schema)
    encoding = Encoding.of(table)
    matrix = encoding.matrix(table)
    for_test = TEST_ROW_SECONDS * sum(part.table.rows for part in job.test)
    search_ends = part_of_time(deadline, SEALED_SHARE if job.sealed.any() else 1)
    search_ends = max(search_ends - for_test, part_of_time(search_ends, 0.5))
    course = Course(matrix, training.target, job.sealed, job.budget, search_ends, job.tick)
    allowance = Allowance.within(job.budget.max_latency_ms, len(matrix.levels), len(training.meaning.prior))
    found = follow(course, replayed.plan) if replayed else search(course, job.learners, allowance)
    if found is None:  # a replay has no deadline, so the user stopped it
        raise KeyboardInterrupt

    predictor, notes = _predictor(encoding, matrix, found, training), list(found.notes)
    outcome = replayed if replayed and job.is_same_data else _outcome(job, found)
    if job.test:
        answers = [training.meaning.answers(predictor.scores(part.table)) for part in job.test]
        truths = [part.truth for part in job.test]
        outcome = replace(outcome, test=score_answers(training.meaning, job.criterion, truths, answers))
    if job.sealed.any() and not found.interrupted and (replayed is None or replayed.plan.learns_sealed):
        if again := follow(replace(course, deadline=deadline), found.plan, learn_sealed=True):
            predictor = _predictor(encoding, matrix, again, training)
            outcome = replace(outcome, plan=replace(outcome.plan, learns_sealed=True))
            notes.append("After the test, the model was trained again with the held-out rows.")
        else:
            notes.append("There was no time left to learn from the held-out rows too.")
    if found.unhurried is not None:
        held, free = (number(job.measured(found, scores)) for scores in (found.scores, found.unhurried))
        notes.append(f"With the limit on latency, {title(job.criterion.name)} is {held}; without it, {free}.")
    return Learned(predictor, outcome, tuple(notes), found.interrupted)


def _predictor(encoding: Encoding, matrix: Matrix, found: Found, training: TrainingTable) -> Predictor:
    if training.target.classes:
        return Predictor(encoding, found.blend, None)
    judged = Matrix(matrix.values[found.judged], matrix.levels)
    return Predictor(encoding, found.blend, fit_spread(judged, found.blended, training.target.values[found.judged]))


def _outcome(job: Assignment, found: Found) -> Outcome:
    meaning, criterion, truth = job.training.meaning, job.criterion, job.training.truth[found.judged]
    answers = meaning.answers(found.scores)
    noise = CROSS_VALIDATED_NOISE
    estimate = evaluation(meaning, criterion, truth, answers, found.baselines, noise)
    entries = [
        Entry(tried.name, job.measured(found, tried.scores), round(tried.weight, 4), round(tried.seconds, 2))
        for tried in found.tried
    ]
    entries.append(Entry("constant", estimate.comparisons[0].value, float(not found.blend.members), 0.0))
    entries.sort(key=lambda entry: (entry.value or 0) * (-1 if criterion.higher_is_better else 1))
    return Outcome(estimate, tuple(entries), found.plan)
