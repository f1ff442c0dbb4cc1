"""What a model keeps of its training while its process lasts, so that it can be reported on. It is never saved."""

from dataclasses import dataclass

import numpy as np

from fitwright.data.describing import Speller
from fitwright.data.raw import RawTable
from fitwright.data.table import Schema
from fitwright.evaluation.training_loss import TrainingLoss
from fitwright.explanation.probe import Probe
from fitwright.explanation.sample import Sample, some_rows
from fitwright.model.model import Model
from fitwright.model.portrait import Portrait
from fitwright.monitoring.portraying import MOST_ANSWERS, MOST_CELLS, portrait_of
from fitwright.problem.cases import Answers, Cases
from fitwright.search.fold_models import FoldModels
from fitwright.search.trace import Trace
from fitwright.tasks.training_table import TrainingTable


@dataclass(frozen=True)
class Memory:
    """All are of the excerpt's rows."""

    trace: Trace
    cells: np.ndarray
    cases: Cases
    raw: RawTable
    numbers: np.ndarray
    loss: TrainingLoss

    @classmethod
    def of(cls, training: TrainingTable, schema: Schema, trace: Trace) -> Memory:
        """`schema` is that of the finished model, which may need fewer columns."""
        excerpt, read = training.excerpt, training.intake.schema.names
        cells = excerpt.cells if schema.names == read else excerpt.cells[:, list(map(read.index, schema.names))]
        loss = TrainingLoss.of(training.meaning, training.target)
        return cls(trace, cells, training.cases.take(excerpt.rows), excerpt.raw, excerpt.numbers, loss)

    def sample(self, model: Model, shows_rows: bool) -> Sample:
        """The rows that the search held out."""
        rows, folds, probe = self.trace.judged, FoldModels.of(self.trace), Probe.of(model, is_cautious=True)
        return Sample(
            self.cells[rows],
            *self._held_out(model, slice(None)),
            Speller(self.raw.take(rows), self.numbers[rows], shows_rows),
            lambda cells, places: folds.scores(probe.encoded(cells), rows[places]),
            probe.nanoseconds_with(folds.nanoseconds),
            folds.dealings[0][0][rows] if folds.dealings else None,
        )

    def portrait(self, model: Model) -> Portrait | None:
        some = some_rows(len(self.trace.judged), min(MOST_ANSWERS, MOST_CELLS // len(model.meaning.prior)))
        if not len(some):
            return None
        cases, answers = self._held_out(model, some)
        groups = self.cases.queries if self.cases.groups is None else self.cases.groups
        return portrait_of(model.schema.columns, self.cells, groups, model.meaning, answers, cases, model.record.rows)

    def _held_out(self, model: Model, some: np.ndarray | slice) -> tuple[Cases, Answers]:
        rows, scores, predictor = self.trace.judged[some], self.trace.scores[some], model.cautious
        ends = (spread.ends(self.trace.matrix.values[rows], scores) for spread in predictor.spreads)
        answers, cases = model.meaning.answers(np.concatenate([scores, *ends], axis=1)), self.cases.take(rows)
        return cases, predictor.decision.taken(model.meaning.task, answers, cases.amounts)
