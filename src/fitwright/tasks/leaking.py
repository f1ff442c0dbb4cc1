"""Inputs that copy the target or give it away."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from fitwright.cleaning.fitting import Cleaned
from fitwright.data.cells import take
from fitwright.data.raw import RawTable, ReadOptions
from fitwright.data.table import Table
from fitwright.model.model import rows_of
from fitwright.problem.leaks import giveaways
from fitwright.problem.target import Target
from fitwright.tasks.targets import Targets

MOST_SCREENED_TARGETS = 20


def suspected_leaks(
    cleaned: Cleaned, table: Table, rows: np.ndarray, keep: set[str], target: Target, seed: int
) -> dict[str, str]:
    """Columns are screened both before and after cleaning, which can hide a leak as well as make one."""
    features, trusted = table.schema.names, keep | cleaned.cleaner.made_from(keep)
    sources = cleaned.sources(features, keep)
    before = _suspects(rows_of(cleaned.read, rows), sources, target, seed) if sources else {}
    found = cleaned.tainted(before, _suspects(table, [each for each in features if each not in trusted], target, seed))
    return {name: found[name] for name in features if name in found and name not in keep}


def _suspects(table: Table, names: list[str], target: Target, seed: int) -> dict[str, str]:
    count = 1 if target.kinks and len(set(target.kinks.starts)) > 1 else min(target.outputs, MOST_SCREENED_TARGETS)
    found: dict[str, str] = {}
    for at in range(count if target.is_several else 1):
        rows = table if target.known is None else rows_of(table, target.known[:, at])
        found |= giveaways(rows, names, target.part(at) if target.is_several else target, seed)
    return found


def copies_of_target(cleaned: Cleaned, names: Iterable[str], targets: Targets, options: ReadOptions) -> list[str]:
    if targets.truth.ndim > 1:
        return []
    as_read = cleaned.read.values.keys() - cleaned.derived
    return [name for name in names if name in as_read and _is_copy(name, cleaned, targets, options)]


def _is_copy(name: str, cleaned: Cleaned, targets: Targets, options: ReadOptions) -> bool:
    values, raw, target, answers = cleaned.read.values[name], cleaned.raw, targets.columns[0], targets.truth
    if target.labels:
        # Reading a column as labels is slow, so first try a few of its cells under the target's name.
        head = np.flatnonzero(~np.isnan(answers[:5000]))[:12]
        few = RawTable(raw.name, {target.name: take(raw.columns[name], head)}, len(head))
        if (target.read(few, options) != answers[head]).any():
            return False
        values = replace(target, name=name).read(raw, options)
    return all(((values[rows] == answers[rows]) | np.isnan(answers[rows])).all() for rows in (slice(50), slice(None)))
