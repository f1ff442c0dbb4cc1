"""Everything that turns a table as read into answers."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fitwright.data.table import Schema, Table
from fitwright.data.target import TargetColumn
from fitwright.features.encoding import Encoding
from fitwright.features.step import require, shaped
from fitwright.machine import usable_cores
from fitwright.model.blend import Blend
from fitwright.model.record import Record
from fitwright.model.spread import Spread
from fitwright.problem.criteria import CRITERIA
from fitwright.problem.target import Task, probabilities

BLOCK_CELLS = 8_000_000  # of intermediate results on one thread
WORTH_A_THREAD_NANOSECONDS = 2e6


@dataclass(frozen=True)
class Predictor:
    """The result of one search."""

    encoding: Encoding
    blend: Blend
    spread: Spread | None

    def scores(self, table: Table) -> np.ndarray:
        """Raw scores. For a number, the half width of its interval follows as a second column."""
        values = self.encoding.apply(table)
        worth = int(len(values) * self.blend.nanoseconds / WORTH_A_THREAD_NANOSECONDS)
        threads = min(usable_cores(), worth, len(values)) if worth > 1 else 1
        block = min(-(-len(values) // threads), self._block_rows)
        if block >= len(values):
            return self._block_scores(values)
        with ThreadPoolExecutor(threads) as pool:
            blocks = (values[start : start + block] for start in range(0, len(values), block))
            return np.concatenate(list(pool.map(self._block_scores, blocks)))

    def _block_scores(self, values: np.ndarray) -> np.ndarray:
        scores = self.blend.scores(values)
        if self.spread is None:
            return scores
        return np.concatenate([scores, self.spread.half_widths(values, scores)[:, None]], axis=1)

    @cached_property
    def _block_rows(self) -> int:
        cells = (len(self.blend.nodes) + 1) * (3 * len(self.encoding.sources) + len(self.blend.offset))
        return int(np.clip(BLOCK_CELLS // cells, 16, 4096))


@dataclass(frozen=True)
class Units:
    """From standardised numbers to the target's own."""

    centre: float = 0.0
    scale: float = 1.0
    floor: float | None = None  # 0 for a target that was never negative

    def numbers(self, scores: np.ndarray) -> np.ndarray:
        numbers = self.centre + self.scale * scores
        return numbers if self.floor is None else np.maximum(numbers, self.floor)


@dataclass(frozen=True)
class Answers:
    values: np.ndarray  # a probability for each class, or a number
    bounds: np.ndarray | None = None  # (rows, 2), for numbers


@dataclass(frozen=True, eq=False)
class Meaning:
    """What the scores of a problem mean."""

    task: Task
    target: TargetColumn
    units: Units
    prior: np.ndarray  # the scores of the constant baseline

    def answers(self, scores: np.ndarray) -> Answers:
        if self.task is not Task.REGRESSION:
            return Answers(probabilities(scores.astype(np.float64, copy=False)))
        middle = scores[:, 0].astype(np.float64, copy=False)
        if scores.shape[1] == 1:
            return Answers(self.units.numbers(middle))
        return Answers(self.units.numbers(middle), self.units.numbers(scores[:, :1] + scores[:, 1:] * (-1, 1)))


@dataclass(frozen=True)
class Model:
    schema: Schema
    meaning: Meaning
    criterion: str
    cautious: Predictor
    trusting: Predictor | None  # also reads the suspected leaks
    record: Record

    @cached_property
    def suspects(self) -> tuple[str, ...]:
        """Columns that new rows may lack."""
        return tuple(self.record.suspects) if self.trusting else ()

    def lacks_suspects(self, table: Table) -> np.ndarray:
        return np.isnan(np.array([table.values[name] for name in self.suspects])).any(axis=0)

    def answers(self, table: Table) -> Answers:
        if self.trusting is None:
            return self.meaning.answers(self.cautious.scores(table))
        lacking = self.lacks_suspects(table)
        if lacking.all():
            return self.meaning.answers(self.cautious.scores(table))
        scores = self.trusting.scores(table)
        if lacking.any():
            scores[lacking] = self.cautious.scores(rows_of(table, lacking))
        return self.meaning.answers(scores)

    def check(self) -> None:
        """Raises ValueError unless every part is safe to apply."""
        classes, is_number = len(self.meaning.target.labels), self.meaning.task is Task.REGRESSION
        outputs = classes if classes > 2 else 1
        require(classes == 0 if is_number else classes > 1, shaped(self.meaning.prior, np.float32, outputs))
        require(self.criterion in CRITERIA and CRITERIA[self.criterion].suits(self.meaning.task))
        require(set(self.suspects) <= set(self.schema.names), bool(self.suspects) == bool(self.trusting))
        for predictor in filter(None, (self.cautious, self.trusting)):
            sources, spread = predictor.encoding.sources, predictor.spread
            require({source.column for source in sources} <= set(self.schema.names), is_number == bool(spread))
            predictor.blend.widths(len(sources), outputs)
            if spread:
                spread.log_error.widths(len(sources) * spread.uses_columns + 1, 1)


def rows_of(table: Table, rows: np.ndarray) -> Table:
    """The rows that a mask picks."""
    if rows.all():
        return table
    values = {name: column[rows] for name, column in table.values.items()}
    return Table(table.schema, values, int(np.count_nonzero(rows)), table.notes)
