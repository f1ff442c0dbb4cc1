"""From the user's data to labelled rows and the columns worth learning from."""

import hashlib
from dataclasses import dataclass, replace
from math import isnan
from typing import Any

import numpy as np

from fitwright.data.inference import infer_table
from fitwright.data.raw import RawTable
from fitwright.data.sources import read_raw
from fitwright.data.spelling import counted, listing, quote
from fitwright.data.table import Kind, Table
from fitwright.data.target import TargetColumn, read_target
from fitwright.errors import InputError
from fitwright.model.model import Meaning, Units, rows_of
from fitwright.problem.copies import copy_groups
from fitwright.problem.leaks import giveaways
from fitwright.problem.problem import Problem
from fitwright.problem.screening import useless_columns
from fitwright.problem.target import Target, Task

FEWEST_ROWS = 5
MOST_CLASSES = 5000
RARE = 5


@dataclass(frozen=True)
class TrainingTable:
    table: Table  # of the usable columns, suspects included
    truth: np.ndarray  # class indices, or numbers in the target's own units
    target: Target
    meaning: Meaning
    left_out: dict[str, str]
    suspects: dict[str, str]
    notes: tuple[str, ...]

    def fingerprint(self) -> str:
        """Of the target and of rows spread evenly over the table."""
        digest = hashlib.blake2b(self.truth.tobytes(), digest_size=16)
        for name in self.table.schema.names:
            sample = self.table.values[name][:: -(-self.table.rows // 20_000)]
            digest.update(name.encode(errors="replace") + np.nan_to_num(sample.astype(np.float64), nan=-1.5).tobytes())
        return digest.hexdigest()


def read_training_table(data: Any, problem: Problem, seed: int) -> TrainingTable:
    raw = read_raw(data, problem.reading, expect=[problem.target])
    name = raw.find(problem.target)
    if not raw.rows:
        raise InputError(f"{raw.title} has a header but no rows. Add the rows to learn from.")
    drop, keep = _named(raw, problem.drop), _named(raw, problem.keep)
    if clash := sorted(drop & (keep | {name})):
        raise InputError(f"{quote(clash[0])} cannot be dropped and also be kept or be the target. Choose one.")
    as_classes = None if problem.task is None else problem.task != Task.REGRESSION
    column, answers, target_notes = read_target(raw, name, problem.reading, as_classes)
    labelled = ~np.isnan(answers)
    truth = answers[labelled].astype(np.intp if column.labels else np.float64)
    meaning, target = _meaning(column, truth, problem, raw)

    whole = _infer(raw, problem, keep, skip=drop | {name})
    table = rows_of(whole, labelled)
    left_out = useless_columns(table, keep)
    for each in table.schema.names:
        if each not in left_out and each not in keep and _is_copy(each, whole, raw, column, answers, problem):
            left_out[each] = "copy of the target"
    schema = table.schema.select(each for each in table.schema.names if each not in left_out)
    if not schema.columns:
        reasons = "; ".join(f"{quote(each)}: {reason}" for each, reason in list(left_out.items())[:5])
        fix = f" ({reasons}). Add columns, or name one with --keep." if reasons else ". Add some beside the target."
        raise InputError(f"{raw.title} has no column to learn from{fix}")

    usable = Table(schema, {each: table.values[each] for each in schema.names}, table.rows)
    target = replace(target, groups=copy_groups(list(usable.values.values()), truth))
    suspects = giveaways(usable, [each for each in schema.names if each not in keep], target, seed)
    notes = [*dict.fromkeys([*whole.notes, *target_notes]), *_target_notes(column, truth, raw.rows, problem)]
    if target.groups is not None:
        repeats = counted(table.rows - int(target.groups.max()) - 1, "repeated row")
        notes.append(f"Found {repeats}. Each stays in one fold with its original, so as not to flatter the score.")
    return TrainingTable(usable, truth, target, meaning, left_out, suspects, tuple(notes))


def _named(raw: RawTable, names: tuple[str, ...]) -> set[str]:
    """Commas part several names, unless a column has them in its own."""
    return {raw.find(part) for name in names for part in ([name] if raw.has(name) else name.split(","))}


def _infer(raw: RawTable, problem: Problem, keep: set[str], skip: set[str]) -> Table:
    """A kept column of identifiers or text is read again as a category, the only way to learn from it."""
    table = infer_table(raw, problem.reading, skip)
    wordy = [
        each.name for each in table.schema.columns if each.name in keep and each.kind in (Kind.IDENTIFIER, Kind.TEXT)
    ]
    if not wordy:
        return table
    kinds = {**(problem.reading.kinds or {}), **dict.fromkeys(wordy, Kind.CATEGORY.value)}
    return infer_table(raw, replace(problem.reading, kinds=kinds), skip)


def _meaning(column: TargetColumn, truth: np.ndarray, problem: Problem, raw: RawTable) -> tuple[Meaning, Target]:
    name, classes = quote(column.name), len(column.labels)
    if len(truth) < FEWEST_ROWS:
        raise InputError(
            f"{raw.title} has {counted(len(truth), 'row')} with a value for {name}. At least {FEWEST_ROWS} are needed."
        )
    if truth.min() == truth.max():
        only = column.labels[0] if classes else f"{truth[0]:g}"
        raise InputError(
            f"Every row has the same {name}, {quote(only)}, so there is nothing to learn. Add other cases."
        )
    if problem.task == Task.BINARY and classes > 2:
        raise InputError(f"{name} has {classes:,} classes ({listing(column.labels)}), not two. Use --task multiclass.")
    if classes > MOST_CLASSES or (classes > 0.8 * len(truth) and problem.task is None and classes > 10):
        limit = f"the limit is {MOST_CLASSES:,}" if classes > MOST_CLASSES else "each needs several rows"
        raise InputError(
            f"{name} has {classes:,} different values in {len(truth):,} rows, too many to learn as classes "
            f"({limit}). Group its values, or turn it into a number."
        )
    if classes:
        target = Target(truth, classes)
        return Meaning(Task.BINARY if classes == 2 else Task.MULTICLASS, column, Units(), target.prior()), target
    size = float(np.abs(truth).max())  # squares of huge numbers would overflow
    centre, scale = size * float((truth / size).mean()), size * float((truth / size).std())
    target = Target((truth - centre) / scale)
    return Meaning(
        Task.REGRESSION, column, Units(centre, scale, 0.0 if truth.min() >= 0 else None), target.prior()
    ), target


def _is_copy(
    name: str, table: Table, raw: RawTable, target: TargetColumn, answers: np.ndarray, problem: Problem
) -> bool:
    values = table.values[name]
    if target.labels:
        # Reading a column as labels is slow, so first see that its leading values pair off with the target's.
        pairs = {pair for pair in zip(values[:50].tolist(), answers[:50].tolist(), strict=True) if not isnan(pair[1])}
        if len(pairs) > len({answer for _, answer in pairs}):
            return False
        values = replace(target, name=name).read(raw, problem.reading)
    return all(((values[rows] == answers[rows]) | np.isnan(answers[rows])).all() for rows in (slice(50), slice(None)))


def _target_notes(column: TargetColumn, truth: np.ndarray, rows: int, problem: Problem) -> list[str]:
    notes, labels = [], column.labels
    if len(truth) < rows:
        notes.append(f"Left out {counted(rows - len(truth), 'row')} with no value for {quote(column.name)}.")
    if (
        len(labels) > 2
        and problem.task is None
        and all(label.lstrip("-").replace(".", "").isdigit() for label in labels)
    ):
        notes.append(
            f"{quote(column.name)} has {len(labels)} values, taken as classes. For amounts, pass --task regression."
        )
    if labels and (rare := [labels[index] for index in np.flatnonzero(np.bincount(truth) < RARE)]):
        notes.append(f"Kept rare classes, which will seldom be predicted (under {RARE} rows each): {listing(rare)}.")
    return notes
