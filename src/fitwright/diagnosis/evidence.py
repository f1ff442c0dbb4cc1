"""Everything that a report shows beyond the model's own record. A part is None where it cannot be had."""

from dataclasses import dataclass

from fitwright.diagnosis.capacity import Capacity
from fitwright.diagnosis.curves import OfClasses, OfNumber, OfRanking
from fitwright.diagnosis.fairness import Audit
from fitwright.diagnosis.learning_curve import LearningCurve
from fitwright.diagnosis.mislabels import Mislabels
from fitwright.diagnosis.mismatch import Mismatch
from fitwright.diagnosis.slices import Slices
from fitwright.explanation.effects import Effect
from fitwright.explanation.importance import Importances
from fitwright.explanation.interactions import Interaction
from fitwright.model.record import Evaluation


@dataclass(frozen=True)
class Evidence:
    rows: int = 0  # that were judged
    source: str = ""  # the name of their file
    evaluation: Evaluation | None = None  # if they are not the training rows
    notes: tuple[str, ...] = ()  # of reading, screening and the search
    classes: OfClasses | None = None
    numbers: tuple[OfNumber, ...] = ()
    ranking: OfRanking | None = None
    importance: Importances | None = None
    effects: tuple[Effect, ...] = ()
    interactions: tuple[Interaction, ...] = ()
    capacity: Capacity | None = None
    learning: LearningCurve | None = None
    slices: Slices | None = None
    mislabels: Mislabels | None = None
    mismatch: Mismatch | None = None
    fairness: tuple[Audit, ...] = ()
