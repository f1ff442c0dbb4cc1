"""Fitting a model to a table with a target."""

import math
import time
from dataclasses import replace
from typing import Any

import numpy as np

from fitwright.errors import InputError
from fitwright.model.model import Model, rows_of
from fitwright.model.record import Record
from fitwright.model.run import Run, Watcher
from fitwright.problem.copies import row_hashes
from fitwright.problem.folds import seal
from fitwright.problem.problem import Budget, Problem
from fitwright.report.findings import screening_notes
from fitwright.search.search import learners_for
from fitwright.tasks.learning import Assignment, learn, part_of_time
from fitwright.tasks.new_data import Labelled, labelled
from fitwright.tasks.training_table import FEWEST_ROWS, TrainingTable, read_training_table
from fitwright.version import VERSION

CAUTIOUS_SHARE = 0.6  # of the time, when there is a suspected leak
OTHER_DATA = "The data differs from that of the replayed model, so its members were trained and scored anew."


def fit(
    data: Any, problem: Problem, budget: Budget, test: Any, replayed: Record | None, started: float, watcher: Watcher
) -> Run:
    deadline = math.inf if replayed else started + 0.99 * budget.seconds - 0.05
    training = read_training_table(data, problem, budget.seed)
    task, suspects, fingerprint = training.meaning.task, training.suspects, training.fingerprint()
    is_same = replayed is not None and replayed.fingerprint == fingerprint
    sealed, test_rows = _sealed_test(training, problem, budget, test)
    criterion = problem.criterion_for(task)
    job = Assignment(training, criterion, budget, learners_for(budget, task), sealed, test_rows, is_same, watcher)
    findings = (*training.notes, *screening_notes(training.left_out, suspects))
    findings += () if test is None else _overlap_notes(training, test_rows)
    for finding in findings:
        watcher.note(finding)

    everything = training.table.schema
    innocent = everything.select(name for name in everything.names if name not in suspects)
    cautious_deadline = part_of_time(deadline, CAUTIOUS_SHARE if suspects and innocent.columns else 1)
    cautious = learn(job, innocent, cautious_deadline, replayed.cautious if replayed else None)
    trusting = None
    if suspects and not cautious.interrupted and (replayed is None or replayed.trusting):
        trusting = learn(job, everything, deadline, replayed.trusting if replayed else None)

    record = Record(
        version=VERSION,
        problem=problem,
        budget=budget,
        rows=training.table.rows,
        fingerprint=fingerprint,
        seconds=round(time.monotonic() - started, 2),
        left_out=training.left_out,
        suspects=suspects,
        cautious=cautious.outcome,
        trusting=trusting.outcome if trusting else None,
    )
    schema, second = (everything, trusting.predictor) if trusting else (innocent, None)
    model = Model(schema, training.meaning, criterion.name, cautious.predictor, second, record)
    notes = [*cautious.notes, *(trusting.notes if trusting else ()), *[OTHER_DATA] * (bool(replayed) and not is_same)]
    return Run(model, findings, tuple(dict.fromkeys(notes)))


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


def _overlap_notes(training: TrainingTable, test: list[Labelled]) -> tuple[str, ...]:
    """Test rows that were trained on, if they are many more than the training rows' own repeats would explain."""
    names = training.table.schema.names
    known = np.unique(row_hashes([training.truth, *(training.table.values[name] for name in names)]))
    tested = np.concatenate([row_hashes([part.truth, *(part.table.values[name] for name in names)]) for part in test])
    seen, usual = int(np.isin(tested, known).sum()), 1 - len(known) / training.table.rows
    if seen <= len(tested) * (0.02 + 3 * usual):
        return ()
    if seen == len(tested):
        raise InputError("Every row of the test is also a training row. Give other rows, or use --holdout 0.2.")
    return (f"{seen:,} of the {len(tested):,} test rows are also training rows, which flatters the test.",)
