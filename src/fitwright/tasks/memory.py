"""What a model keeps of its training while its process lasts, so that it can be reported on. It is never saved."""

from dataclasses import dataclass

import numpy as np

from fitwright.data.describing import Speller
from fitwright.data.raw import RawTable
from fitwright.data.table import Schema
from fitwright.evaluation.training_loss import TrainingLoss
from fitwright.explanation.probe import Probe
from fitwright.explanation.sample import Sample
from fitwright.model.model import Model
from fitwright.problem.cases import Cases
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
    def of(cls, training: TrainingTable, schema: Schema, trace: Trace) -> "Memory":
        """`schema` is that of the finished model, which may need fewer columns."""
        excerpt, read = training.excerpt, training.intake.schema.names
        cells = excerpt.cells if schema.names == read else excerpt.cells[:, list(map(read.index, schema.names))]
        loss = TrainingLoss.of(training.meaning, training.target)
        return cls(trace, cells, training.cases.take(excerpt.rows), excerpt.raw, excerpt.numbers, loss)

    def sample(self, model: Model, shows_rows: bool) -> Sample:
        """The rows that the search held out."""
        trace, predictor, probe = self.trace, model.cautious, Probe.of(model, is_cautious=True)
        rows, folds = trace.judged, FoldModels.of(trace)
        ends = (spread.ends(trace.matrix.values[rows], trace.scores) for spread in predictor.spreads)
        answers, cases = model.meaning.answers(np.concatenate([trace.scores, *ends], axis=1)), self.cases.take(rows)
        return Sample(
            self.cells[rows],
            cases,
            predictor.decision.taken(model.meaning.task, answers, cases.amounts),
            Speller(self.raw.take(rows), self.numbers[rows], shows_rows),
            lambda cells, places: folds.scores(probe.encoded(cells), rows[places]),
            probe.nanoseconds_with(folds.nanoseconds),
            folds.dealings[0][0][rows] if folds.dealings else None,
        )
