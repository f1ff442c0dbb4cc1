"""A model as a function of cells: float64 rows of the columns as they are read, before any cleaning."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fitwright.data.table import Column, Table
from fitwright.model.model import Model
from fitwright.problem.target import Task

BLOCK_CELLS = 2_000_000
CELL_NANOSECONDS = 15.0  # to make, clean and encode one


def cells_of(table: Table, names: Sequence[str], rows: np.ndarray | slice = slice(None)) -> np.ndarray:
    """A column that the table lacks is blank."""
    cells = np.empty((len(np.empty(table.rows, bool)[rows]), len(names)), order="F")
    for at, name in enumerate(names):
        cells[:, at] = table.values[name][rows] if name in table.values else np.nan
    return cells


@dataclass(frozen=True)
class Probe:
    model: Model

    @classmethod
    def of(cls, model: Model, is_cautious: bool = False) -> Probe:
        """Intervals are not explained, so they are not worked out."""
        trusting = None if is_cautious or not model.trusting else replace(model.trusting, spreads=())
        return cls(replace(model, cautious=replace(model.cautious, spreads=()), trusting=trusting))

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.model.schema.columns

    @cached_property
    def used(self) -> list[int]:
        """The columns that can change an answer."""
        predictor = self.model.trusting or self.model.cautious
        made = dict.fromkeys(source.column for source in predictor.encoding.sources)
        read = set(self.model.cleaner.narrowed(made)[1]) if predictor.blend.members else set()
        return [at for at, column in enumerate(self.columns) if column.name in read]

    @property
    def nanoseconds(self) -> float:
        """Of one core, for each row of a batch. An estimate, so that the work done never depends on the clock."""
        return self.nanoseconds_with((self.model.trusting or self.model.cautious).blend.batch_nanoseconds)

    def nanoseconds_with(self, blend_nanoseconds: float) -> float:
        cells = len(self.columns) + 3 * len(self.model.meaning.prior)
        return blend_nanoseconds + CELL_NANOSECONDS * cells + 200

    @property
    def threads(self) -> int:
        return self.model.record.budget.cores

    @property
    def block_rows(self) -> int:
        return max(BLOCK_CELLS // (len(self.columns) + 3 * len(self.model.meaning.prior)), 16)

    def cleaned(self, cells: np.ndarray) -> Table:
        schema = self.model.schema
        return self.model.intake.cleaned(Table(schema, dict(zip(schema.names, cells.T, strict=True)), len(cells)))[0]

    def encoded(self, cells: np.ndarray) -> np.ndarray:
        return self.model.cautious.encoding.apply(self.cleaned(cells))

    def values(self, cells: np.ndarray) -> np.ndarray:
        """As `Meaning.central` gives them."""
        meaning, parts = self.model.meaning, []
        for start in range(0, len(cells), self.block_rows):
            parts.append(
                meaning.central(self.model.answers(self.cleaned(cells[start : start + self.block_rows]), None))
            )
        return np.concatenate(parts) if parts else np.zeros((0, len(meaning.outputs)))

    def additive(self, values: np.ndarray) -> np.ndarray:
        """`values` on the scale where separate effects add up: log-odds, or units that the targets share."""
        meaning = self.model.meaning
        if not meaning.target.labels:
            return values / [1.0 if units.is_logged else units.scale for units in meaning.units]
        if meaning.task is Task.MULTILABEL:
            return np.log(np.maximum(values, 1e-12) / np.maximum(1 - values, 1e-12))
        logs = np.log(np.maximum(values, 1e-300))
        return logs - logs.mean(axis=1, keepdims=True)
