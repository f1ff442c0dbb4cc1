"""From the user's data to labelled rows and the columns worth learning from."""

import hashlib
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fitwright.cleaning.fitting import clean
from fitwright.data.raw import RawTable
from fitwright.data.sources import read_raw
from fitwright.data.spelling import counted, quote
from fitwright.data.table import Kind, Schema, Table
from fitwright.errors import InputError
from fitwright.model.intake import Intake
from fitwright.model.meaning import Meaning
from fitwright.model.model import rows_of
from fitwright.problem.cases import Cases
from fitwright.problem.entities import ENTITIES
from fitwright.problem.problem import Problem
from fitwright.problem.roles import Roles, keys_of
from fitwright.problem.screening import COPY, useless_columns
from fitwright.problem.target import Target
from fitwright.search.teaching import MOST_ROWS as MOST_UNLABELLED
from fitwright.tasks.aim import aim, criterion_of, terms_of
from fitwright.tasks.excerpt import Excerpt
from fitwright.tasks.grouping import entity_in, group_rows, seen_entity_notes
from fitwright.tasks.leaking import copies_of_target, suspected_leaks
from fitwright.tasks.monotone import directions_of
from fitwright.tasks.sampling import sampled
from fitwright.tasks.sensitive import read_sensitive
from fitwright.tasks.targets import named_columns, read_targets
from fitwright.tasks.training_cases import refuse_targets_in_roles, training_cases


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
    excerpt: Excerpt

    @property
    def innocent(self) -> Schema:
        return self.table.schema.select(name for name in self.table.schema.names if name not in self.suspects)

    def fingerprint(self) -> str:
        """Of the target and of rows spread evenly over the table."""
        digest = hashlib.blake2b(self.cases.truth.tobytes(), digest_size=16)
        for name in self.table.schema.names:
            sample = self.table.values[name][:: -(-self.table.rows // 20_000)]
            digest.update(name.encode(errors="replace") + np.nan_to_num(sample.astype(np.float64), nan=-1.5).tobytes())
        for extra in (self.cases.weights, self.cases.amounts, self.cases.queries, self.cases.times, self.cases.known):
            digest.update(b"" if extra is None else extra.tobytes())
        return digest.hexdigest()


def read_training_table(data: Any, problem: Problem, seed: int, seconds: float = math.inf) -> TrainingTable:
    expected = [part for name in problem.targets for part in {name, *name.split(",")}]
    raw = read_raw(data, problem.reading, expected)
    names = named_columns(raw, problem.targets)
    if not raw.rows:
        raise InputError(f"{raw.title} has a header but no rows. Add the rows to learn from.")
    drop, keep = _named(raw, problem.drop, problem), _named(raw, problem.keep, problem)
    if clash := sorted(drop & {*keep, *names}):
        raise InputError(f"{quote(clash[0])} cannot be dropped and also be kept or be the target. Choose one.")
    raw, targets, taken = sampled(raw, read_targets(raw, names, problem), seconds, seed)
    terms, priced, stake_notes = terms_of(targets, problem)
    roles = Roles.of(raw, problem, priced)
    refuse_targets_in_roles(roles, names)
    gap = problem.validation.gap_length(roles.time.kind is Kind.TIME) if roles.time else 0.0

    def unusable(table: Table) -> list[str]:
        entity = entity_in(raw, table, targets, roles, problem.validation)
        return [*useless_columns(table, keep), *([entity] if entity and entity not in keep else [])]

    cleaned = clean(raw, problem.reading, problem.cleaning, names, keep, drop | (roles.names.keys() - keep), unusable)

    raw, whole, blanks = cleaned.raw, cleaned.table, targets.blanks
    cases, labelled = training_cases(raw, problem.reading, targets, roles, cleaned.kept & ~blanks)
    criterion = criterion_of(problem, targets.task)
    meaning, target = aim(targets, terms, criterion, cases)

    table, left_out = rows_of(whole, labelled), dict(cleaned.left_out)
    notes = [*dict.fromkeys([*whole.notes, *targets.notes]), *cleaned.notes, *stake_notes]
    if entity := entity_in(raw, cleaned.read, targets, roles, problem.validation):
        keys = keys_of(raw, entity)[labelled]
        if roles.group or roles.time or entity in keep:
            notes += seen_entity_notes(entity, keys, cases.groups)
        else:
            roles, left_out[entity], cases = replace(roles, group=entity), ENTITIES, replace(cases, groups=keys)
    left_out = useless_columns(table, {*keep, *cleaned.derived}) | left_out
    inputs = (name for name in table.schema.names if name not in left_out and name not in keep)
    left_out |= dict.fromkeys(copies_of_target(cleaned, inputs, targets, problem.reading), COPY)
    schema = _usable(table.schema, left_out, raw)
    table = Table(schema, {each: table.values[each] for each in schema.names}, table.rows)

    group_keys = np.zeros(0, np.int64) if cases.groups is None else np.unique(cases.groups[cases.groups >= 0])
    grouping = group_rows(table, cases, problem.validation, bool(problem.validation.group) and not roles.group)
    cases, target = replace(cases, groups=grouping.groups), replace(target, groups=grouping.groups)
    suspects = suspected_leaks(cleaned, table, labelled, keep, replace(target, groups=grouping.copies), seed)
    monotone, monotone_notes = directions_of(problem.monotone, table, meaning, target)
    blank_rows = np.flatnonzero(cleaned.kept & blanks)
    if len(blank_rows):
        what = quote(names[0]) if len(names) == 1 else "any target"
        notes.append(f"Found {counted(len(blank_rows), 'row')} with no value for {what}.")
    sample = np.random.default_rng(seed).permutation(blank_rows)[:MOST_UNLABELLED]
    intake = Intake.of(cleaned.inputs, cleaned.cleaner, roles, schema.names, suspects)
    excerpt = Excerpt.of(cleaned, intake.schema, np.flatnonzero(labelled), taken, target)
    read_sensitive(excerpt.raw, problem.sensitive, names, problem.reading)  # to refuse a bad one before the search
    return TrainingTable(
        table,
        cases,
        target,
        meaning,
        criterion,
        intake,
        Table(schema, {each: whole.values[each][sample] for each in schema.names}, len(sample)),
        sample if taken is None else taken[sample],
        group_keys,
        gap,
        monotone,
        left_out,
        suspects,
        (*notes, *grouping.notes, *monotone_notes, *cleaned.unbound(monotone, schema.names)),
        excerpt,
    )


def _named(raw: RawTable, names: tuple[str, ...], problem: Problem) -> set[str]:
    """Derived columns can be dropped and kept too."""
    derived = {name for name, _ in problem.cleaning.derive if name in names and not raw.has(name)}
    return derived.union(named_columns(raw, (name for name in names if name not in derived)))


def _usable(schema: Schema, left_out: dict[str, str], raw: RawTable) -> Schema:
    usable = schema.select(each for each in schema.names if each not in left_out)
    if not usable.columns:
        reasons = "; ".join(f"{quote(each)}: {reason}" for each, reason in list(left_out.items())[:5])
        fix = f" ({reasons}). Add columns, or name one with --keep." if reasons else ". Add some beside the target."
        raise InputError(f"{raw.title} has no column to learn from{fix}")
    return usable
