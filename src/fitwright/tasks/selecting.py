"""Choosing a table's columns: by their own faults, and against a target if there is one."""

import time
from dataclasses import replace
from typing import Any

import numpy as np

from fitwright.data.raw import RawTable
from fitwright.data.sources import read_raw
from fitwright.data.spelling import quote
from fitwright.data.table import Table
from fitwright.evaluation.training_loss import TrainingLoss
from fitwright.features.encoding import Encoding
from fitwright.features.selection import FILTERS, FOREST, MOST_ROWS, Columns, Filters, Path, importances
from fitwright.features.step import Matrix
from fitwright.model.record import Score
from fitwright.problem.folds import Fold, Folding, seal
from fitwright.problem.problem import Budget, Problem
from fitwright.problem.target import Target
from fitwright.reports.selection import Selected, Step
from fitwright.search.narrowing import only, scores_by
from fitwright.tasks.training_table import TrainingTable, read_training_table
from fitwright.unlabelled.rows import read_rows

SEALED, FEWEST_TO_SEAL, MOST_SEALED = 0.25, 200, 10_000
CELLS_A_SECOND = 6000
NOT_NEEDED = "adds nothing beyond noise"


def select_alone(data: Any, stated: Problem, filters: Filters, seed: int) -> tuple[Selected, RawTable, tuple[str, ...]]:
    """The problem's target is not used."""
    rows = read_rows(data, stated.reading, stated.drop, stated.keep, seed)
    dropped = _filtered(rows.table, filters, None, set(map(rows.raw.find, stated.keep)))
    kept = tuple(name for name in rows.table.schema.names if name not in dropped)
    return Selected(FILTERS, kept, rows.left_out | dropped, rows.notes), rows.raw, ()


def select_for(
    data: Any, problem: Problem, method: str | None, filters: Filters, budget: Budget, started: float
) -> tuple[Selected, RawTable, tuple[str, ...]]:
    """Also the table, and its columns that are the target or have a role."""
    raw, method = read_raw(data, problem.reading, problem.targets), method or FOREST
    training = read_training_table(raw, problem, budget.seed, budget.seconds)
    table, target, names = replace(training.table, schema=training.innocent), training.target, training.innocent.names
    sealed = seal(target, SEALED, budget.seed) if table.rows >= FEWEST_TO_SEAL else np.zeros(table.rows, bool)
    size = int(np.clip(CELLS_A_SECOND * budget.seconds / (10 + len(names)) / (1 + target.outputs / 4), 600, MOST_ROWS))
    random = np.random.default_rng(budget.seed)
    open_, tested = (
        random.permutation(np.flatnonzero(~sealed))[:size],
        random.permutation(np.flatnonzero(sealed))[:MOST_SEALED],
    )
    rows = np.concatenate([open_, tested])
    table = Table(table.schema, {name: table.values[name][rows] for name in names}, len(rows))
    others = tuple(
        dict.fromkeys(
            [
                *(each.name for each in training.meaning.targets),
                *training.intake.roles.names,
                *map(raw.find, filter(None, [problem.validation.time])),
            ]
        )
    )
    found = _against_target(
        table,
        training,
        target.take(rows),
        len(open_),
        method,
        filters,
        set(map(raw.find, problem.keep)),
        budget,
        started,
    )
    leaks = dict.fromkeys(training.suspects, "may give the target away")
    unused = {name: why for name, why in training.left_out.items() if name not in others}
    return replace(found, dropped=unused | leaks | found.dropped, notes=(*training.notes, *found.notes)), raw, others


def _plain(table: Table, count: int | None = None) -> Matrix:
    """One column for each of the table's."""
    matrix = Encoding(tuple(each for each in Encoding.of(table).sources if not each.part)).matrix(table)
    return Matrix(matrix.values[:count], matrix.levels)


def _filtered(table: Table, filters: Filters, merits: np.ndarray | None, kept: set[str]) -> dict[str, str]:
    names = table.schema.names
    words = {"gaps": "mostly blank", "sameness": "nearly constant", "twin": "nearly the same as {}"}
    found = filters.dropped(_plain(table), merits)
    return {
        names[at]: words[why].format(quote(names[twin])) for at, (why, twin) in found.items() if names[at] not in kept
    }


def _against_target(
    table: Table,
    training: TrainingTable,
    target: Target,
    size: int,
    method: str,
    filters: Filters,
    forced: set[str],
    budget: Budget,
    started: float,
) -> Selected:
    """The first `size` rows choose, and the rest judge the choice."""
    names, encoding, seed = table.schema.names, Encoding.of(table), budget.seed
    whole, owners = encoding.matrix(table), np.array([names.index(each.column) for each in encoding.sources])
    matrix, known = Matrix(whole.values[:size], whole.levels), target.take(slice(size))
    merits = np.bincount(owners, importances(matrix, known, method, seed))
    dropped = _filtered(table, filters, merits, forced)
    ranked = [at for at in np.argsort(-merits, kind="stable").tolist() if names[at] not in dropped]
    always = [at for at in ranked if names[at] in forced]

    def losses(source: Matrix, truth: Target, folds: list[Fold], columns: Columns) -> np.ndarray:
        return scores_by(
            only(source, np.flatnonzero(np.isin(owners, [*columns, *always])).tolist()), truth, folds, seed
        )[1]

    folds = Folding(3, 3, size, seed).split(np.arange(size), known)
    path = Path(
        lambda columns: losses(matrix, known, folds, columns),
        lambda _: time.monotonic() < started + 0.85 * budget.seconds,
    )
    free = [at for at in ranked if at not in always] or always
    if method == FILTERS or not free:
        path.take(free or [0])
    else:
        path.search(free, method)
    chosen, loss = {*path.chosen, *always}, TrainingLoss.of(training.meaning, training.target)
    steps = tuple(
        Step(
            tuple(names[at] for at in ranked if at in (*each, *always)),
            value := loss.shown(path.loss(each)),
            loss.shown(path.loss(each) + path.noise(each)) - value,
        )
        for each in dict.fromkeys(path.steps)
    )
    notes = ["There was no time to try every set. Give more --seconds."] * path.was_cut
    if size < table.rows:
        test = [Fold(np.arange(size), np.arange(size, table.rows))]
        ours, theirs = (losses(whole, target, test, each) for each in (path.chosen, tuple(range(len(names)))))
    else:
        ours, theirs = path.tried[path.chosen], path.tried[path.steps[0]]
        notes.append(
            "The rows were too few to keep some apart, so the score is that of the choice itself, and flatters it."
        )
    margin = 2 * float(ours.std() / np.sqrt(len(ours)))
    score = Score(loss.name, *(loss.shown(max(float(ours.mean()) + side * margin, 0)) for side in (0, -1, 1)))
    dropped |= {names[at]: NOT_NEEDED for at in ranked if at not in chosen}
    importance = {names[at]: float(merits[at]) for at in np.argsort(-merits, kind="stable")}
    kept = tuple(names[at] for at in ranked if at in chosen)
    return Selected(method, kept, dropped, tuple(notes), importance, steps, score, loss.shown(float(theirs.mean())))
