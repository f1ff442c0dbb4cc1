"""Which columns new rows need, and what is done to them before a model sees them."""

from collections.abc import Collection
from dataclasses import dataclass

from fitwright.cleaning.cleaner import Cleaner
from fitwright.data.table import Schema
from fitwright.problem.roles import Roles


@dataclass(frozen=True)
class Intake:
    schema: Schema  # of the columns as they are read
    cleaner: Cleaner
    roles: Roles
    optional: tuple[str, ...]  # columns that only suspected leaks need

    @classmethod
    def of(
        cls, inputs: Schema, cleaner: Cleaner, roles: Roles, features: Collection[str], suspects: Collection[str]
    ) -> "Intake":
        """For a model that learns from these cleaned columns."""
        narrow, needed = cleaner.narrowed(tuple(features))
        innocent = cleaner.narrowed(tuple(name for name in features if name not in suspects))[1] if suspects else needed
        columns = {column.name: column for column in (*inputs.select(needed).columns, *roles.amounts)}
        required = {*innocent, *(column.name for column in roles.amounts)}
        return cls(
            Schema(tuple(columns.values())), narrow, roles, tuple(name for name in columns if name not in required)
        )
