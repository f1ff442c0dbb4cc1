"""The settings of a store that a person may change."""

from dataclasses import dataclass

from fitwright.data.spelling import counted, quote
from fitwright.errors import InputError
from fitwright.problem.validation import parse_length

NEVER = "never"


@dataclass(frozen=True)
class Period:
    """A length of time, or else a number of batches."""

    text: str
    seconds: float = 0.0
    batches: float = 0.0

    @classmethod
    def of(cls, text: str, option: str) -> Period:
        if text.strip().lower() == NEVER:
            return cls(NEVER, float("inf"))
        if not (length := parse_length(text)) or not length[0]:
            raise InputError(
                f'{option} takes a length such as 7d or 12h, a count of batches or "never", not {quote(text)}.'
            )
        count, unit = length
        return cls(text, count * unit) if unit else cls(counted(round(count), "batch"), batches=count)

    def has_passed(self, seconds: float, batches: int) -> bool:
        return seconds >= self.seconds and batches >= self.batches


@dataclass(frozen=True)
class Policy:
    seconds: float = 30.0  # to train a challenger
    every: str = "30d"
    patience: str = "7d"
    min_rows: int = 200  # new ones, before drift, decay or growth leads to training
    log_days: float = 90.0
    log_rows: int = 1_000_000

    def __post_init__(self) -> None:
        for name in ("seconds", "min_rows", "log_days", "log_rows"):
            value = getattr(self, name)
            if not (isinstance(value, int if name.endswith("rows") else int | float) and 0 < value < 1e15):
                raise InputError(f"--{name.replace('_', '-')} must be a number above 0, not {value!r}.")
        self.schedule, self.lasting  # noqa: B018 (each refuses a bad text)

    @property
    def schedule(self) -> Period:
        return Period.of(self.every, "--every")

    @property
    def lasting(self) -> Period:
        return Period.of(self.patience, "--patience")
