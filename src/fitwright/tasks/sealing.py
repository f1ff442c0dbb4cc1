"""The rows of a sealed test, and what would make it flatter the model."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from fitwright.data.spelling import counted, quote
from fitwright.data.table import Table
from fitwright.errors import InputError
from fitwright.model.model import rows_of
from fitwright.problem.cases import Cases
from fitwright.problem.copies import row_hashes
from fitwright.problem.folds import seal
from fitwright.problem.problem import Budget, Problem
from fitwright.tasks.new_data import Labelled, labelled
from fitwright.tasks.training_cases import FEWEST_ROWS
from fitwright.tasks.training_table import TrainingTable


def sealed_test(
    training: TrainingTable, problem: Problem, budget: Budget, test: Any
) -> tuple[np.ndarray, list[Labelled]]:
    """The mask of training rows that the search must not see, and the rows of the test."""
    table, sealed, times = training.table, np.zeros(training.table.rows, bool), training.cases.times
    if test is not None and problem.holdout:
        raise InputError("Both --test and --holdout were given. Choose one of them.")
    if test is not None:
        options = replace(problem.reading, kinds={})
        parts = labelled(training.intake, training.meaning, problem.cleaning, test, options)
        return sealed, [Labelled(part.table, part.cases) for part in parts]
    if not problem.holdout:
        return sealed, []
    tested = sealed = seal(training.target, problem.holdout, budget.seed)
    if times is not None and sealed.any():
        sealed = times >= times[tested].min() - training.gap
    if not sealed.any() or np.count_nonzero(~sealed) < FEWEST_ROWS:
        raise InputError(
            f"--holdout {problem.holdout} of {table.rows} rows leaves too few to test or to learn from. Change it."
        )
    return sealed, [Labelled(rows_of(table, tested), training.cases.take(tested))]


def flattery_notes(training: TrainingTable, test: list[Labelled]) -> tuple[str, ...]:
    """For a test file."""
    return *_overlap_notes(training, test), *_split_notes(training, test)


def _overlap_notes(training: TrainingTable, test: list[Labelled]) -> tuple[str, ...]:
    """Test rows that were trained on, if they are many more than the training rows' own repeats would explain."""
    names = training.table.schema.names

    def hashes(table: Table, cases: Cases) -> np.ndarray:
        return row_hashes([*np.atleast_2d(cases.truth.T), *(table.values[name] for name in names)])

    known = np.unique(hashes(training.table, training.cases))
    tested = np.concatenate([hashes(part.table, part.cases) for part in test])
    seen, usual = int(np.isin(tested, known).sum()), 1 - len(known) / training.table.rows
    if seen <= len(tested) * (0.02 + 3 * usual):
        return ()
    if seen == len(tested):
        raise InputError("Every row of the test is also a training row. Give other rows, or use --holdout 0.2.")
    return (f"{seen:,} of the {len(tested):,} test rows are also training rows, which flatters the test.",)


def _split_notes(training: TrainingTable, test: list[Labelled]) -> Iterator[str]:
    """Where a test file is less strict than the folds."""
    cases, roles = Cases.joined([part.cases for part in test]), training.intake.roles
    if cases.groups is not None and (seen := int(np.isin(cases.groups, training.group_keys).sum())):
        yield f"The test has {counted(seen, 'row')} whose {quote(roles.group)} is in training, which flatters it."
    if cases.times is not None and (times := training.cases.times) is not None:
        early = int((cases.times < times.max() + training.gap).sum())
        yield from [f"The test has {counted(early, 'row')} from before training ends, which flatters it."] * bool(early)
