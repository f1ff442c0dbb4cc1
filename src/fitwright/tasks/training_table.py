"""From the user's data to labelled rows and the columns worth learning from."""

import hashlib
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fitwright.cleaning.fitting import Cleaned, clean
from fitwright.data.cells import take
from fitwright.data.raw import RawTable
from fitwright.data.sources import read_raw
from fitwright.data.spelling import counted, listing, quote
from fitwright.data.table import Kind, Schema, Table
from fitwright.data.target import TargetColumn
from fitwright.errors import InputError
from fitwright.model.intake import Intake
from fitwright.model.meaning import Meaning
from fitwright.model.model import rows_of
from fitwright.problem.cases import Cases
from fitwright.problem.entities import ENTITIES, entity_column
from fitwright.problem.leaks import giveaways
from fitwright.problem.problem import Problem
from fitwright.problem.roles import Roles, keys_of
from fitwright.problem.screening import useless_columns
from fitwright.problem.target import Target, Task
from fitwright.search.teaching import MOST_ROWS as MOST_UNLABELLED
from fitwright.tasks.aim import aim, criterion_of, terms_of
from fitwright.tasks.grouping import group_rows, seen_entity_notes
from fitwright.tasks.monotone import directions_of
from fitwright.tasks.sampling import sampled
from fitwright.tasks.targets import Targets, named_columns, read_targets

FEWEST_ROWS = 5
MOST_SCREENED_TARGETS = 20


@dataclass(frozen=True)
class TrainingTable:
    table: Table  # the labelled rows of the usable columns, cleaned, suspects included
    cases: Cases  # the same rows, with class indices or numbers in the target's own units
    target: Target
    meaning: Meaning
    criterion: str
    intake: Intake
    unlabelled: Table  # a random sample, in random order
    unlabelled_rows: np.ndarray  # where those are in the data
    group_keys: np.ndarray  # of the stated or found groups, as `keys_of` gives them
    gap: float
    monotone: dict[str, int]
    left_out: dict[str, str]
    suspects: dict[str, str]
    notes: tuple[str, ...]

    def fingerprint(self) -> str:
        """Of the target and of rows spread evenly over the table."""
        digest = hashlib.blake2b(self.cases.truth.tobytes(), digest_size=16)
        for name in self.table.schema.names:
            sample = self.table.values[name][:: -(-self.table.rows // 20_000)]
            digest.update(name.encode(errors="replace") + np.nan_to_num(sample.astype(np.float64), nan=-1.5).tobytes())
        for extra in (self.cases.weights, self.cases.amounts, self.cases.queries, self.cases.times):
            digest.update(b"" if extra is None else extra.tobytes())
        return digest.hexdigest()


def read_training_table(data: Any, problem: Problem, seed: int, seconds: float = math.inf) -> TrainingTable:
    raw = read_raw(
        data, problem.reading, expect=[part for name in problem.targets for part in {name, *name.split(",")}]
    )
    names = named_columns(raw, problem.targets)
    if not raw.rows:
        raise InputError(f"{raw.title} has a header but no rows. Add the rows to learn from.")
    drop, keep = _named(raw, problem.drop, problem), _named(raw, problem.keep, problem)
    if clash := sorted(drop & {*keep, *names}):
        raise InputError(f"{quote(clash[0])} cannot be dropped and also be kept or be the target. Choose one.")
    raw, targets, taken = sampled(raw, read_targets(raw, names, problem), seconds, seed)
    terms, priced, stake_notes = terms_of(targets, problem)
    roles = Roles.of(raw, problem, priced)
    _refuse_targets_in_roles(roles, names)
    gap = problem.validation.gap_length(roles.time.kind is Kind.TIME) if roles.time else 0.0

    blanks = np.isnan(targets.truth.reshape(raw.rows, -1)).any(axis=1)

    def entity_in(table: Table) -> str | None:
        if (problem.validation.group and not roles.group) or blanks.all():
            return None
        rough = Target(targets.truth[~blanks], len(targets.columns[0].labels))
        return entity_column(raw, table, {*names, *roles.names, roles.time.name if roles.time else ""}, rough, ~blanks)

    def unusable(table: Table) -> list[str]:
        return [*useless_columns(table, keep), *({entity_in(table) or ""} - keep - {""})]

    cleaned = clean(raw, problem.reading, problem.cleaning, names, keep, drop | (roles.names.keys() - keep), unusable)

    raw, labelled, whole = cleaned.raw, cleaned.kept & ~blanks, cleaned.table
    cases = roles.cases(raw, problem.reading, targets.truth, labelled)
    if cases.weights is not None and labelled.any() and not (labelled := labelled & (cases.weights > 0)).any():
        raise InputError("--weight is 0 in every row, so there is nothing to learn from.")
    if cases.groups is not None and (cases.groups < 0).all():
        raise InputError(f"--group {quote(roles.group)} is blank in every row. Choose another column.")
    cases = cases if labelled.all() else cases.take(labelled)
    _refuse_nothing_to_learn(cases.truth, targets, raw)
    cases = replace(
        cases,
        truth=cases.truth.astype(np.intp if targets.columns[0].labels else np.float64, copy=False),
        queries=None if cases.queries is None else np.unique(cases.queries, return_inverse=True)[1],
    )
    if cases.queries is not None and not 1 < cases.queries.max() + 1 < len(cases):
        why = "only one value" if not cases.queries.any() else "a different value in every row"
        raise InputError(f"--query {quote(roles.query)} has {why}. Ranking needs several queries of several rows.")
    criterion = criterion_of(problem, targets.task)
    meaning, target = aim(targets, terms, criterion, cases)

    table, left_out = rows_of(whole, labelled), dict(cleaned.left_out)
    notes = [*dict.fromkeys([*whole.notes, *targets.notes]), *cleaned.notes, *stake_notes]
    if not roles.query and (entity := entity_in(cleaned.read)):
        keys = keys_of(raw, entity)[labelled]
        if not (roles.group or roles.time or entity in keep):
            roles, left_out[entity], cases = replace(roles, group=entity), ENTITIES, replace(cases, groups=keys)
        else:
            notes += seen_entity_notes(entity, keys, cases.groups)
    left_out = useless_columns(table, {*keep, *cleaned.derived}) | left_out
    if len(names) == 1 and not meaning.target.separator:
        as_read = cleaned.read.values.keys() - cleaned.derived
        inputs = [each for each in table.schema.names if each not in {*left_out, *keep} and each in as_read]
        copies = (each for each in inputs if _is_copy(each, cleaned.read, raw, meaning.target, targets.truth, problem))
        left_out |= dict.fromkeys(copies, "copy of the target")
    schema = _usable(table.schema, left_out, raw)
    table = Table(schema, {each: table.values[each] for each in schema.names}, table.rows)

    group_keys = np.zeros(0, np.int64) if cases.groups is None else np.unique(cases.groups[cases.groups >= 0])
    grouping = group_rows(table, cases, problem.validation, bool(problem.validation.group) and not roles.group)
    cases, target = replace(cases, groups=grouping.groups), replace(target, groups=grouping.groups)
    suspects = _leaks(cleaned, table, labelled, keep, replace(target, groups=grouping.copies), seed)
    monotone, monotone_notes = directions_of(problem.monotone, table, meaning, target)
    blank_rows = np.flatnonzero(cleaned.kept & blanks)
    if len(blank_rows):
        what = f"no value for {quote(names[0])}" if len(names) == 1 else "a blank target, and took each as unlabelled"
        notes.append(f"Found {counted(len(blank_rows), 'row')} with {what}.")
    sample = np.random.default_rng(seed).permutation(blank_rows)[:MOST_UNLABELLED]
    return TrainingTable(
        table,
        cases,
        target,
        meaning,
        criterion,
        Intake.of(cleaned.inputs, cleaned.cleaner, roles, schema.names, suspects),
        Table(schema, {each: whole.values[each][sample] for each in schema.names}, len(sample)),
        sample if taken is None else taken[sample],
        group_keys,
        gap,
        monotone,
        left_out,
        suspects,
        (*notes, *grouping.notes, *monotone_notes, *cleaned.unbound(monotone, schema.names)),
    )


def _named(raw: RawTable, names: tuple[str, ...], problem: Problem) -> set[str]:
    """Derived columns can be dropped and kept too."""
    derived = {name for name, _ in problem.cleaning.derive if name in names and not raw.has(name)}
    return derived.union(named_columns(raw, (name for name in names if name not in derived)))


def _refuse_targets_in_roles(roles: Roles, targets: list[str]) -> None:
    """A weight may be the target itself, as when large sales matter more."""
    options = {roles.group: "--group", roles.query: "--query", roles.time.name if roles.time else None: "--time"}
    options |= {column.name: "--cost" for column in roles.amounts}
    for name in filter(options.get, targets):
        raise InputError(f"{quote(name)} is the target, so it cannot be the column of {options[name]}.")


def _refuse_nothing_to_learn(truth: np.ndarray, targets: Targets, raw: RawTable) -> None:
    columns = targets.columns
    if len(truth) < FEWEST_ROWS:
        rows, names = counted(len(truth), "row"), listing([each.name for each in columns])
        names = f"all of {names}" if len(columns) > 1 else names
        raise InputError(f"{raw.title} has {rows} with a value for {names}. At least {FEWEST_ROWS} are needed.")
    truth = truth.reshape(len(truth), -1)
    is_flat = np.ptp(truth, axis=0) == 0
    if is_flat.all() or (is_flat.any() and targets.task is not Task.MULTILABEL):
        column, value = columns[int(is_flat.argmax()) % len(columns)], truth[0, is_flat.argmax()]
        only = column.labels[int(value)] if column.labels and not column.separator else f"{value:g}"
        raise InputError(
            f"Every row has the same {quote(column.name)}, {quote(only)}, so there is nothing to learn. Add others."
        )


def _usable(schema: Schema, left_out: dict[str, str], raw: RawTable) -> Schema:
    usable = schema.select(each for each in schema.names if each not in left_out)
    if not usable.columns:
        reasons = "; ".join(f"{quote(each)}: {reason}" for each, reason in list(left_out.items())[:5])
        fix = f" ({reasons}). Add columns, or name one with --keep." if reasons else ". Add some beside the target."
        raise InputError(f"{raw.title} has no column to learn from{fix}")
    return usable


def _leaks(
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
    parts = map(target.part, range(count)) if target.is_several else [target]
    return {name: how for part in parts for name, how in giveaways(table, names, part, seed).items()}


def _is_copy(
    name: str, table: Table, raw: RawTable, target: TargetColumn, answers: np.ndarray, problem: Problem
) -> bool:
    values = table.values[name]
    if target.labels:
        # Reading a column as labels is slow, so first try a few of its cells under the target's name.
        head = np.flatnonzero(~np.isnan(answers[:5000]))[:12]
        few = RawTable(raw.name, {target.name: take(raw.columns[name], head)}, len(head))
        if (target.read(few, problem.reading) != answers[head]).any():
            return False
        values = replace(target, name=name).read(raw, problem.reading)
    return all(((values[rows] == answers[rows]) | np.isnan(answers[rows])).all() for rows in (slice(50), slice(None)))
