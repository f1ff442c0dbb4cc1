"""Which rows must stay in one fold, and what the user is told of it."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from fitwright.data.raw import RawTable
from fitwright.data.spelling import counted, quote
from fitwright.data.table import Kind, Table
from fitwright.problem.cases import Cases
from fitwright.problem.copies import copy_groups
from fitwright.problem.entities import entity_column
from fitwright.problem.roles import Roles
from fitwright.problem.target import Target
from fitwright.problem.validation import Validation
from fitwright.tasks.targets import Targets


@dataclass(frozen=True)
class Grouping:
    groups: np.ndarray | None
    copies: np.ndarray | None
    notes: tuple[str, ...]


def entity_in(raw: RawTable, table: Table, targets: Targets, roles: Roles, validation: Validation) -> str | None:
    """None also after `--group none`, and in ranking, where the same item may be offered for many queries."""
    labelled = ~targets.blanks
    if roles.query or (validation.group and not roles.group) or not labelled.any():
        return None
    taken = {*(column.name for column in (*targets.columns, roles.time) if column), *roles.names}
    rough = Target(targets.truth[labelled], len(targets.columns[0].labels))
    return entity_column(raw, table, taken, rough, labelled)


def group_rows(table: Table, cases: Cases, validation: Validation, is_overridden: bool) -> Grouping:
    """Joins the stated groups, the queries and the copied rows. Folds that go forward in time cannot part copies."""
    copies, notes = None, []
    if not is_overridden and cases.times is None:
        copies = copy_groups(list(table.values.values()), cases.truth.reshape(len(cases), -1)[:, 0])
    # The same item may be offered for many queries, and would then chain them all together.
    bound = copies if cases.queries is None else None
    ways = [way for way in (cases.groups, cases.queries, bound) if way is not None]
    groups = _joined(ways)
    if len(ways) > 1 and groups is not None and bound is not None and np.bincount(groups).max() > 0.5 * len(cases):
        groups = _joined(ways[:-1])
    elif bound is not None:
        repeats = counted(table.rows - int(bound.max()) - 1, "repeated row")
        notes.append(f"Found {repeats}. Each stays in one fold with its original, so as not to flatter the score.")
    if cases.times is None and not validation.method and (name := _sorted_dates(table)):
        notes.append(
            f"The rows are in the order of {quote(name)}. If new rows will be later ones, pass it as --time: "
            "a random split would flatter the score of data that drifts."
        )
    return Grouping(groups, copies, tuple(notes))


def seen_entity_notes(name: str, entities: np.ndarray, groups: np.ndarray | None) -> list[str]:
    """For entities that the user's own options leave on both sides of a split."""
    if groups is not None and len(np.unique(np.stack([entities, groups]), axis=1).T) == len(np.unique(entities)):
        return []
    return [
        f"{quote(name)} seems to name entities that have several rows each, so the score is for those already seen. "
        "For new ones, pass it as --group."
    ]


def _joined(ways: Collection[np.ndarray]) -> np.ndarray | None:
    codes = [np.unique(way, return_inverse=True)[1] for way in ways]
    if len(codes) < 2:
        return codes[0] if codes else None
    from scipy.sparse import coo_array, csgraph

    starts = np.cumsum([0, *(each.max() + 1 for each in codes)])
    ends = (
        np.tile(codes[0], len(codes) - 1),
        np.concatenate([each + start for each, start in zip(codes[1:], starts[1:], strict=False)]),
    )
    links = coo_array((np.ones(len(ends[0]), bool), ends), (starts[-1],) * 2)
    return csgraph.connected_components(links, directed=False)[1][codes[0]]


def _sorted_dates(table: Table) -> str | None:
    for column in table.schema.columns:
        if column.kind is Kind.TIME and column.has_date:
            steps = np.diff(table.values[column.name][:: -(-table.rows // 2000)])
            if np.count_nonzero(steps) >= 10 and min(np.mean(steps < 0), np.mean(steps > 0)) < 0.01:
                return column.name
    return None
