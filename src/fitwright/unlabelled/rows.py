"""The rows that a job without a target learns from, and what its model remembers of them."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fitwright.cleaning.cleaner import Cleaner
from fitwright.data.describing import Speller, typical_cell
from fitwright.data.inference import infer_table
from fitwright.data.raw import RawTable, ReadOptions
from fitwright.data.sources import read_raw
from fitwright.data.spelling import counted, listing, quote
from fitwright.data.table import Schema, Table
from fitwright.errors import InputError
from fitwright.model.intake import Intake
from fitwright.problem.roles import Roles
from fitwright.problem.screening import useless_columns
from fitwright.version import VERSION

FEWEST_ROWS = 10
MOST_ROWS, MOST_CELLS = 50_000, 10_000_000  # of the sample


@dataclass(frozen=True)
class Source:
    """What every such model holds."""

    schema: Schema
    rows: int
    sampled: int  # that its slowest method looked at
    left_out: dict[str, str]
    typical: dict[str, str | float | None]
    version: str = VERSION
    seconds: float = 0.0
    reading: ReadOptions = field(default_factory=ReadOptions)

    @property
    def intake(self) -> Intake:
        return Intake(self.schema, Cleaner(), Roles(), ())


@dataclass(frozen=True)
class Rows:
    raw: RawTable
    table: Table  # a sample, in random order
    places: np.ndarray  # of the sample's rows in the raw table
    left_out: dict[str, str]
    notes: tuple[str, ...]

    def first(self, count: int) -> Table:
        return Table(
            self.table.schema,
            {name: each[:count] for name, each in self.table.values.items()},
            min(count, self.table.rows),
        )

    def speller(self) -> tuple[Speller, np.ndarray]:
        """With the order of the sample's rows that it expects."""
        order = np.argsort(self.places)
        return Speller(self.raw.take(self.places[order]), self.places[order] + 1), order

    def source(self, names: list[str], sampled: int, reason: str = "") -> Source:
        """For a model that reads these columns, and leaves the others out for this reason."""
        schema = self.table.schema.select(filter(set(names).__contains__, self.table.schema.names))
        middles = {name: float(np.nanmedian(self.table.values[name])) for name in schema.names}
        typical = {column.name: typical_cell(column, middles[column.name]) for column in schema.columns}
        unused = {name: reason or "nearly constant" for name in self.table.schema.names if name not in schema.names}
        return Source(schema, self.raw.rows, min(sampled, self.table.rows), self.left_out | unused, typical)


def read_rows(data: Any, options: ReadOptions, drop: tuple[str, ...], keep: tuple[str, ...], seed: int) -> Rows:
    raw = read_raw(data, options, [*drop, *keep])
    dropped, kept = set(map(raw.find, drop)), set(map(raw.find, keep))
    for name in dropped & kept:
        raise InputError(f"{quote(name)} cannot be dropped and also kept. Choose one.")
    if raw.rows < FEWEST_ROWS:
        raise InputError(f"{raw.title} has {counted(raw.rows, 'row')}, and at least {FEWEST_ROWS} are needed.")
    whole = infer_table(raw, options, dropped)
    size = min(MOST_ROWS, max(MOST_CELLS // max(len(whole.values), 1), 1000))
    places = np.random.default_rng(seed).permutation(raw.rows)[:size]
    sample = Table(whole.schema, {name: values[places] for name, values in whole.values.items()}, len(places))
    left_out = {name: "empty" for name, values in sample.values.items() if np.isnan(values).all()}
    left_out |= useless_columns(whole, kept)
    usable = whole.schema.select(name for name in whole.schema.names if name not in left_out)
    if not usable.columns:
        why = f" It left out {listing(list(left_out))}: name one with --keep." * bool(left_out)
        raise InputError(f"{raw.title} has no column of numbers or categories that varies.{why}")
    table = replace(sample, schema=usable, values={name: sample.values[name] for name in usable.names})
    return Rows(raw, table, places, left_out, whole.notes)
