"""Describing a table, with the screening that `fit` would give it."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np

from fitwright.cleaning.fitting import Cleaned, clean
from fitwright.cleaning.plan import Cleaning
from fitwright.data.cells import distinct
from fitwright.data.describing import Speller
from fitwright.data.sources import read_raw
from fitwright.data.table import Column, Kind
from fitwright.errors import InputError
from fitwright.explanation.sample import some_rows
from fitwright.machine import usable_cores
from fitwright.model.model import rows_of
from fitwright.problem.cases import Cases
from fitwright.problem.entities import ENTITIES
from fitwright.problem.problem import Problem
from fitwright.problem.roles import Roles
from fitwright.problem.screening import COPY, IDENTIFIER, useless_columns
from fitwright.problem.target import Target, Task
from fitwright.profiling.columns import summary, withheld
from fitwright.profiling.profile import Balance, Profile
from fitwright.profiling.relations import relations
from fitwright.profiling.repeats import repeats
from fitwright.reports.findings import without_cells
from fitwright.tasks.grouping import entity_in
from fitwright.tasks.leaking import copies_of_target, suspected_leaks
from fitwright.tasks.targets import Targets, named_columns, read_targets

MOST_SCREENED_ROWS = 100_000


def profile(data: Any, problem: Problem, shows_rows: bool) -> Profile:
    """The problem may have no targets."""
    raw = read_raw(data, problem.reading, problem.targets)
    names = named_columns(raw, problem.targets)
    if not raw.rows:
        raise InputError(f"{raw.title} has a header but no rows. Add the rows to describe.")
    targets = read_targets(raw, names, problem) if names else None
    cleaned = clean(raw, problem.reading, Cleaning(), names, (), ())
    table, speller = cleaned.table, Speller(raw, None, shows_rows)
    answers = _as_columns(targets) if targets else []
    described = [*answers, *((column, table.values.get(column.name)) for column in table.schema.columns)]

    def summarise(pair: tuple[Column, np.ndarray | None]) -> Any:
        with np.errstate(all="ignore"):
            return summary(*pair, raw.columns[pair[0].name], speller)

    with ThreadPoolExecutor(usable_cores()) as pool:
        summaries = list(pool.map(summarise, described))
    left_out = useless_columns(table, ())
    suspects = _screen(cleaned, targets, problem, left_out) if targets else {}
    hidden = () if shows_rows else (IDENTIFIER, ENTITIES)
    summaries = [withheld(each) if left_out.get(each.name) in hidden else each for each in summaries]
    usable = [column for column in table.schema.columns if column.name not in left_out]
    inputs = [
        (
            each.sameness,
            table.values[each.name] if each.kind is not Kind.TEXT else distinct(raw.columns[each.name]).codes,
        )
        for each in summaries[len(answers) :]
        if left_out.get(each.name) in (None, ENTITIES) or each.kind is Kind.TEXT
    ]
    notes = tuple(dict.fromkeys((*table.notes, *(targets.notes if targets else ()), *cleaned.notes)))
    return Profile(
        raw.name,
        raw.rows,
        tuple(summaries),
        *repeats(inputs, targets.truth if targets else None),
        relations(table, usable, answers[0] if answers else None),
        _balance(targets) if targets else None,
        left_out,
        suspects,
        notes if shows_rows else tuple(map(without_cells, notes)),
    )


def _as_columns(targets: Targets) -> list[tuple[Column, np.ndarray]]:
    """Tags stand in as the number that each row has."""
    truth = targets.truth.reshape(len(targets.truth), -1)
    if targets.columns[0].separator:
        return [(Column(targets.columns[0].name, Kind.NUMBER, whole=True, unit="tags"), truth.sum(axis=1))]
    kinds = {0: Kind.NUMBER, 2: Kind.BINARY}
    return [
        (
            replace(each.column, name=each.name, kind=kinds.get(len(each.labels), Kind.CATEGORY), levels=each.labels),
            values,
        )
        for each, values in zip(targets.columns, truth.T, strict=True)
    ]


def _screen(cleaned: Cleaned, targets: Targets, problem: Problem, left_out: dict[str, str]) -> dict[str, str]:
    """The suspected leaks. Adds to `left_out`."""
    table, labelled = cleaned.table, np.flatnonzero(~targets.blanks)
    if entity := entity_in(cleaned.raw, table, targets, Roles(), problem.validation):
        left_out[entity] = ENTITIES
    inputs = [name for name in table.schema.names if name not in left_out]
    left_out |= dict.fromkeys(copies_of_target(cleaned, inputs, targets, problem.reading), COPY)
    rows = np.zeros(table.rows, bool)
    rows[labelled[some_rows(len(labelled), MOST_SCREENED_ROWS)]] = True
    labels = targets.columns[0].labels
    cases = Cases(targets.truth[rows]).typed(bool(labels))
    if not len(cases) or not np.ptp(cases.truth):
        return {}
    values = cases.truth if labels else cases.truth / np.abs(cases.truth).max()
    target = Target(values, 2 if targets.task is Task.MULTILABEL else len(labels), known=cases.known)
    usable = replace(table, schema=table.schema.select(name for name in inputs if name not in left_out))
    return suspected_leaks(cleaned, rows_of(usable, rows), rows, set(), target, 0)


def _balance(targets: Targets) -> Balance:
    first, truth = targets.columns[0], targets.truth
    if targets.task is Task.MULTILABEL:
        labels = first.labels if first.separator else tuple(each.name for each in targets.columns)
        counts = np.nansum(truth, axis=0)
    else:
        labels = first.labels
        counts = np.bincount(truth[truth >= 0].astype(np.intp), minlength=len(labels)) if labels else np.zeros(0)
    classes = tuple((labels[at], int(counts[at])) for at in np.argsort(-counts, kind="stable"))
    return Balance(first.name, targets.task.value, int(targets.blanks.sum()), classes)
