"""The fitted steps of a model, which clean new rows as the training rows were cleaned."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from fitwright.cleaning.steps import (
    Bins,
    Change,
    FewGaps,
    Fill,
    Formula,
    Indicators,
    Labels,
    Ranks,
    Rescale,
    Rule,
    UnitLength,
    ValidRange,
)
from fitwright.data.readers import READERS
from fitwright.data.table import Schema, Table


@dataclass(frozen=True)
class Cleaner:
    """The steps run in the order of these fields. Merges are not here: they belong to reading, in `Column`."""

    orders: tuple[Ranks, ...] = ()
    formulas: tuple[Formula, ...] = ()
    ranges: tuple[ValidRange, ...] = ()
    row_gaps: tuple[FewGaps, ...] = ()
    fills: tuple[Fill, ...] = ()
    bins: tuple[Bins, ...] = ()
    labels: tuple[Labels, ...] = ()
    indicators: tuple[Indicators, ...] = ()
    rescalings: tuple[Rescale, ...] = ()
    lengths: tuple[UnitLength, ...] = ()

    @cached_property
    def steps(self) -> tuple[Change | Rule, ...]:
        return tuple(step for each in fields(self) for step in getattr(self, each.name))

    def apply(self, table: Table) -> tuple[Table, dict[int, str]]:
        """The cleaned values, under the schema that was given, and a note for each row that breaks a rule."""
        if not self.steps:
            return table, {}
        values = dict(table.values)
        notes: dict[int, str] = {}
        with np.errstate(all="ignore"):
            for step in self.steps:
                if not isinstance(step, Rule):
                    step.apply(values)
                    continue
                for row in step.broken(values).nonzero()[0].tolist():
                    notes[row] = f"{notes[row]}; {step.note}" if row in notes else step.note
        return Table(table.schema, values, table.rows, table.notes), notes

    def made_from(self, names: Iterable[str]) -> set[str]:
        """The columns whose cleaned values depend on these."""
        made = set(names)
        for step in (step for step in self.steps if not isinstance(step, Rule)):
            made = made.difference(step.writes) if made.isdisjoint(step.reads) else made.union(step.writes)
        return made

    def narrowed(self, names: Iterable[str]) -> tuple[Cleaner, tuple[str, ...]]:
        """The steps that these columns come from, and the columns that must be read for them.

        A rule stays as far as those columns let it be checked: it never makes new rows need another.
        """
        names = tuple(names)
        _, inputs = replace(self, ranges=(), row_gaps=())._leading_to(names)
        known = set(inputs)
        for step in (*self.orders, *self.formulas):
            if known.issuperset(step.reads):
                known.add(step.column)
            else:
                known.discard(step.column)
        ranges = tuple(rule for rule in self.ranges if rule.column in known)
        counting = (replace(rule, columns=tuple(filter(known.__contains__, rule.columns))) for rule in self.row_gaps)
        checked = replace(self, ranges=ranges, row_gaps=tuple(rule for rule in counting if rule.columns))
        return checked._leading_to(names)[0], inputs

    def _leading_to(self, names: tuple[str, ...]) -> tuple[Cleaner, tuple[str, ...]]:
        needed = set(names)
        mentioned = dict.fromkeys(names)
        chosen: dict[str, Any] = {}
        for each in reversed(fields(self)):
            steps = []
            for step in reversed(getattr(self, each.name)):
                if isinstance(step, Rule) or not needed.isdisjoint(step.writes):
                    needed.difference_update(() if isinstance(step, Rule) else step.writes)
                    needed.update(step.reads)
                    mentioned.update(dict.fromkeys(step.reads))
                    steps.append(step)
            chosen[each.name] = tuple(reversed(steps))
        return Cleaner(**chosen), tuple(name for name in mentioned if name in needed)

    def check(self, inputs: Schema) -> set[str]:
        """The columns that come out. Raises ValueError unless every step is safe to apply."""
        levels = {column.name: column.level_count for column in inputs.columns if column.kind in READERS}
        for step in self.steps:
            is_fed = step.reads and all(name in levels for name in step.reads)
            if not is_fed or not (isinstance(step, Rule) or step.fits(levels)):
                raise ValueError("its cleaning steps do not fit together")
            if isinstance(step, Indicators):
                del levels[step.column]
            if not isinstance(step, Rule | Fill):
                levels.update(dict.fromkeys(step.writes, 0))
        return set(levels)

    def describe(self) -> list[str]:
        return [step.describe() for step in self.steps]
