"""What a store remembers, as plain data. The fields are stored, so a new one needs a default."""

from dataclasses import dataclass, field
from typing import Any

from fitwright.evaluation.sequential import Evidence, Purse
from fitwright.model.record import Score

OPEN, WAITING, ACCEPTED, HELD, DISCARDED = "open", "waiting", "accepted", "held", "discarded"
SCHEMA, INPUTS, LABELS = "schema", "inputs", "labels"  # why a batch is held
CYCLE, PERSON = "cycle", "person"


@dataclass(frozen=True)
class State:
    champion: int = 1
    challenger: int | None = None
    fallback: int | None = None  # the champion before, while the present one is on probation
    promoted_after: int = 0  # the number of the last row then
    is_paused: bool = False
    is_pinned: bool = False
    purse: Purse = field(default_factory=Purse)
    evidence: Evidence | None = None  # of the challenger, at the last look
    tried_through: int = 0  # the number of the last row at the last training, whether it worked or not
    tried_at: float = 0.0
    owed: str = ""  # a reason to train at the next cycle
    is_urgent: bool = False  # whether that comes before the present trial
    revision: int = 0


@dataclass(frozen=True)
class BatchRecord:
    number: int
    time: float
    source: str
    state: str
    added: int = 0
    corrected: int = 0
    cause: str = ""
    reason: str = ""
    miss: float | None = None  # the champion's mean, when it was screened
    digest: str = ""  # of its whole file

    @property
    def rows(self) -> int:
        return self.added + self.corrected


@dataclass(frozen=True)
class ModelRecord:
    version: int
    time: float
    rows: int
    fingerprint: str  # of its training data
    through: int  # the number of the last row that it could have seen
    score: Score
    has_served: bool = False
    latest_time: float | None = None  # in the problem's time column, among the rows that it could have seen


@dataclass(frozen=True)
class Event:
    """A decision, with its evidence."""

    kind: str
    text: str
    by: str = CYCLE
    version: int | None = None
    batch: int | None = None
    evidence: dict[str, Any] = field(default_factory=dict)
    time: float = 0.0


@dataclass(frozen=True)
class History:
    name: str
    criterion: str
    state: State
    batches: tuple[BatchRecord, ...]
    models: tuple[ModelRecord, ...]
    decisions: tuple[Event, ...]
    policy: dict[str, Any]
    rescued: int  # rows that first came in a batch that is not accepted, and again in one that is

    @property
    def accepted_rows(self) -> int:
        return self.rescued + sum(each.added for each in self.batches if each.state == ACCEPTED)

    def rows(self, *states: str) -> int:
        """Corrections included."""
        return sum(each.rows for each in self.batches if each.state in states)

    @property
    def held(self) -> list[BatchRecord]:
        return [each for each in self.batches if each.state == HELD]


@dataclass(frozen=True)
class Stretch:
    """Labelled rows in a row, scored by the model that was serving."""

    last_row: int  # counted from the first that is shown
    version: int
    value: float | None


@dataclass(frozen=True)
class LiveLoss:
    rows: int  # of the champion's
    score: Score | None
    expected: Score
    stretches: tuple[Stretch, ...]
