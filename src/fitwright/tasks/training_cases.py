"""The rows that can teach, with their truth and roles; or the reason why there are none."""

import math
from dataclasses import replace

import numpy as np

from fitwright.data.raw import RawTable, ReadOptions
from fitwright.data.spelling import counted, quote
from fitwright.errors import InputError
from fitwright.problem.cases import Cases
from fitwright.problem.roles import Roles
from fitwright.problem.target import Task
from fitwright.tasks.targets import Targets

FEWEST_ROWS = 5


def training_cases(
    raw: RawTable, options: ReadOptions, targets: Targets, roles: Roles, labelled: np.ndarray
) -> tuple[Cases, np.ndarray]:
    """Also the mask of their rows, which are the labelled ones that have any weight."""
    cases = roles.cases(raw, options, targets.truth, labelled)
    if cases.weights is not None and labelled.any() and not (labelled := labelled & (cases.weights > 0)).any():
        raise InputError("--weight is 0 in every row, so there is nothing to learn from.")
    if cases.groups is not None and (cases.groups < 0).all():
        raise InputError(f"--group {quote(roles.group)} is blank in every row. Choose another column.")
    cases = cases if labelled.all() else cases.take(labelled)
    _refuse_nothing_to_learn(cases.truth, targets, raw)
    cases = cases.typed(bool(targets.columns[0].labels))
    cases = replace(
        cases,
        known=None if cases.known is None or cases.known.all() else cases.known,
        queries=None if cases.queries is None else np.unique(cases.queries, return_inverse=True)[1],
    )
    if cases.queries is not None and not 1 < cases.queries.max() + 1 < len(cases):
        why = "only one value" if not cases.queries.any() else "a different value in every row"
        raise InputError(f"--query {quote(roles.query)} has {why}. Ranking needs several queries of several rows.")
    return cases, labelled


def refuse_targets_in_roles(roles: Roles, targets: list[str]) -> None:
    """A weight may be the target itself, as when large sales matter more."""
    options = {roles.group: "--group", roles.query: "--query", roles.time.name if roles.time else None: "--time"}
    options |= {column.name: "--cost" for column in roles.amounts}
    for name in filter(options.get, targets):
        raise InputError(f"{quote(name)} is the target, so it cannot be the column of {options[name]}.")


def _refuse_nothing_to_learn(truth: np.ndarray, targets: Targets, raw: RawTable) -> None:
    columns = targets.columns
    truth = truth.reshape(len(truth), math.prod(truth.shape[1:]))
    filled = np.count_nonzero(~np.isnan(truth), axis=0)
    if filled.min() < FEWEST_ROWS:
        rows, name = counted(int(filled.min()), "row"), quote(columns[int(filled.argmin()) % len(columns)].name)
        raise InputError(f"{raw.title} has {rows} with a value for {name}. At least {FEWEST_ROWS} are needed.")
    least = np.nanmin(truth, axis=0)
    is_flat = least == np.nanmax(truth, axis=0)
    if is_flat.all() or (is_flat.any() and targets.task is not Task.MULTILABEL):
        column, value = columns[int(is_flat.argmax()) % len(columns)], least[is_flat.argmax()]
        only = column.labels[int(value)] if column.labels and not column.separator else f"{value:g}"
        raise InputError(
            f"Every row has the same {quote(column.name)}, {quote(only)}, so there is nothing to learn. Add others."
        )
