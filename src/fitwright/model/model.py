"""Everything that turns a table as read into answers."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np

from fitwright.cleaning.cleaner import Cleaner
from fitwright.data.table import Schema, Table
from fitwright.events.recipe import Sides
from fitwright.features.encoding import Encoding
from fitwright.features.step import require, shaped, within
from fitwright.model.blend import Blend
from fitwright.model.decision import Decision
from fitwright.model.intake import Intake
from fitwright.model.meaning import Meaning
from fitwright.model.portrait import Portrait
from fitwright.model.record import Record
from fitwright.model.sketch import Sketch
from fitwright.model.spread import Spread
from fitwright.problem.cases import Answers
from fitwright.problem.criteria import OWN, criterion_named
from fitwright.problem.roles import Roles


@dataclass(frozen=True)
class Predictor:
    """The result of one search."""

    encoding: Encoding
    blend: Blend
    spreads: tuple[Spread, ...]
    decision: Decision = field(default_factory=Decision)

    def answers(self, meaning: Meaning, table: Table, amounts: np.ndarray | None) -> Answers:
        return self.decision.taken(meaning.task, meaning.answers(self.scores(table)), amounts)

    def scores(self, table: Table) -> np.ndarray:
        """Raw scores. For numbers, the two ends of each interval follow."""
        return self.blend.in_blocks(self.encoding.apply(table), self._block_scores)

    def _block_scores(self, values: np.ndarray) -> np.ndarray:
        scores = self.blend.scores(values)
        if not self.spreads:
            return scores
        return np.concatenate([scores, *(spread.ends(values, scores) for spread in self.spreads)], axis=1)


@dataclass(frozen=True, eq=False)
class Model:
    kind: ClassVar[str] = "supervised"
    schema: Schema  # of the columns as they are read
    meaning: Meaning
    criterion: str
    cautious: Predictor
    trusting: Predictor | None  # also reads the suspected leaks
    record: Record
    optional: tuple[str, ...] = ()
    cleaner: Cleaner = field(default_factory=Cleaner)
    roles: Roles = field(default_factory=Roles)
    reference: np.ndarray | None = None  # made-up typical rows of the schema's columns, which reasons are measured from
    sketch: Sketch | None = None  # of the training rows, in the columns that are not optional
    portrait: Portrait | None = None
    spared: tuple[str, ...] = ()  # columns that may be absent, since the model that this one replaces lacked them
    sides: Sides | None = None  # how some of the schema's columns are made from other tables

    @cached_property
    def intake(self) -> Intake:
        return Intake(self.schema, self.cleaner, self.roles, self.optional, self.spared)

    @cached_property
    def suspects(self) -> tuple[str, ...]:
        """Cleaned columns that new rows may lack."""
        return tuple(self.record.suspects) if self.trusting else ()

    def needed(self, cells: np.ndarray) -> np.ndarray:
        """Of rows of the schema's columns, the columns that every row has."""
        return cells[:, [name not in self.optional for name in self.schema.names]] if self.optional else cells

    def typical(self) -> dict[str, float]:
        """The middle value of each column among the typical rows."""
        columns = () if self.reference is None else (np.sort(each[each == each]) for each in self.reference.T)
        return {
            name: float(each[len(each) // 2])
            for name, each in zip(self.schema.names, columns, strict=False)
            if len(each)
        }

    def lacks_suspects(self, table: Table) -> np.ndarray:
        return np.isnan(np.array([table.values[name] for name in self.suspects])).any(axis=0)

    def answers(self, table: Table, amounts: np.ndarray | None) -> Answers:
        """For a table that has been cleaned."""
        lacking = None if self.trusting is None else self.lacks_suspects(table)
        if self.trusting is None or lacking is None or lacking.all():
            return self.cautious.answers(self.meaning, table, amounts)
        answers = self.trusting.answers(self.meaning, table, amounts)
        if lacking.any():
            their_amounts = None if amounts is None else amounts[lacking]
            others = self.cautious.answers(self.meaning, rows_of(table, lacking), their_amounts)
            for whole, part in zip(vars(answers).values(), vars(others).values(), strict=True):
                if whole is not None:
                    whole[lacking] = part
        return answers

    def check(self) -> None:
        """Raises ValueError unless every part is safe to apply."""
        meaning, amounts, cleaned = self.meaning, self.roles.amounts, self.cleaner.check(self.schema)
        meaning.check()
        if not self.criterion.startswith(OWN):
            criterion_named(self.criterion, meaning.terms)
        require(set(self.suspects) <= cleaned, bool(self.suspects) == bool(self.trusting))
        require({column.name for column in amounts} <= set(self.schema.names))
        require(
            len(amounts) == len(self.roles.usual_amounts) == (0 if meaning.costs is None else len(meaning.costs) - 1)
        )
        require(not self.sides or all(log.windows for log in self.sides.logs))
        if self.sketch:
            self.sketch.check()
        if self.portrait:
            self.portrait.check(len(self.schema.columns), len(meaning.outputs), len(meaning.centres))
        if self.reference is not None:
            require(shaped(self.reference, np.float64, -1, len(self.schema.columns)), 0 < len(self.reference) <= 1000)
            for column, cells in zip(self.schema.columns, self.reference.T, strict=True):
                require(not column.levels or within(np.nan_to_num(cells), 0, column.level_count))
        for predictor in filter(None, (self.cautious, self.trusting)):
            sources = predictor.encoding.sources
            require({source.column for source in sources} <= cleaned)
            require([spread.output for spread in predictor.spreads] == meaning.centres)
            predictor.blend.widths(len(sources), len(meaning.prior))
            predictor.decision.check(meaning)
            for spread in predictor.spreads:
                spread.log_error.widths(len(sources) * spread.uses_columns + 1, 1)


def rows_of(table: Table, rows: np.ndarray) -> Table:
    """The rows that a mask picks."""
    if rows.all():
        return table
    values = {name: column[rows] for name, column in table.values.items()}
    return Table(table.schema, values, int(np.count_nonzero(rows)), table.notes)
