"""Which columns new rows need, and what is done to them before a model sees them."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fitwright.cleaning.cleaner import Cleaner
from fitwright.data.spelling import quote
from fitwright.data.table import Kind, Schema, Table
from fitwright.errors import InputError
from fitwright.problem.roles import Roles


@dataclass(frozen=True)
class Intake:
    schema: Schema  # of the columns as they are read
    cleaner: Cleaner
    roles: Roles
    optional: tuple[str, ...]  # columns that only suspected leaks need
    spared: tuple[str, ...] = ()  # others that new rows may lack

    @classmethod
    def of(
        cls, inputs: Schema, cleaner: Cleaner, roles: Roles, features: Collection[str], suspects: Collection[str]
    ) -> Intake:
        """For a model that learns from these cleaned columns."""
        narrow, needed = cleaner.narrowed(tuple(features))
        innocent = cleaner.narrowed(tuple(name for name in features if name not in suspects))[1] if suspects else needed
        columns = {column.name: column for column in inputs.select(needed).columns}
        for column in roles.amounts:
            if columns.setdefault(column.name, column).kind is not Kind.NUMBER:
                raise InputError(f"--cost needs {quote(column.name)} as numbers, so it cannot also be --ordinal.")
        required = {*innocent, *(column.name for column in roles.amounts)}
        return cls(
            Schema(tuple(columns.values())), narrow, roles, tuple(name for name in columns if name not in required)
        )

    @cached_property
    def width(self) -> int:
        """How many columns a batch has once it is cleaned."""
        return len(self.schema.columns) + sum(len(step.names) for step in self.cleaner.indicators)

    def cleaned(self, table: Table) -> tuple[Table, dict[int, str]]:
        """Also a note for each row that breaks a rule."""
        clean, notes = self.cleaner.apply(table)
        if not self.leaked:
            return clean, notes
        # A suspect that is filled in or one-hot would hide its absence, and the model would trust a made-up value.
        values = dict(clean.values)
        for source, names in self.leaked.items():
            if (absent := np.isnan(table.values[source])).any():
                values.update({name: np.where(absent, np.nan, values[name]) for name in names})
        return replace(clean, values=values), notes

    @cached_property
    def leaked(self) -> dict[str, set[str]]:
        """What the steps make from each optional column."""
        read = {name for step in self.cleaner.steps for name in step.reads}.intersection(self.schema.names)
        return {name: self.cleaner.made_from([name]) for name in self.optional if name in read}
