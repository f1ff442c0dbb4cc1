"""What the user asks of a forecast, and what was decided about the columns and periods of its history."""

from dataclasses import dataclass, field

from fitwright.data.raw import ReadOptions
from fitwright.data.table import Column
from fitwright.errors import InputError
from fitwright.forecasting.clock import Clock
from fitwright.forecasting.frequency import Frequency
from fitwright.problem.problem import check_choice
from fitwright.problem.stakes import Stakes

MOST_HORIZON, MOST_SEASON = 2000, 10_000
ZERO, UNKNOWN = "zero", "unknown"
CRITERIA = ["rmse", "mae", "mase"]
COMBINATIONS = ["sum", "mean", "last"]


@dataclass(frozen=True)
class Question:
    target: str
    time: str
    key: tuple[str, ...] = ()
    horizon: int | None = None  # None: as far as the future rows go
    stakes: Stakes = field(default_factory=Stakes)
    criterion: str | None = None
    quantiles: tuple[float, ...] = ()  # to write beside the forecast
    frequency: str | None = None
    seasons: tuple[int, ...] | None = None
    absent: str | None = None
    combine: str | None = None
    holidays: str | None = None
    drop: tuple[str, ...] = ()
    reading: ReadOptions = field(default_factory=ReadOptions)

    def __post_init__(self) -> None:
        check_choice("--criterion for forecasts called", self.criterion, CRITERIA)
        check_choice("--absent", self.absent, [ZERO, UNKNOWN])
        check_choice("--combine", self.combine, COMBINATIONS)
        Stakes(quantiles=self.quantiles)
        if self.criterion and self.stakes.options:
            raise InputError("--under and --criterion both say what to aim for. Choose one of them.")
        for option, count, most in (
            *([] if self.horizon is None else [("--horizon", self.horizon, MOST_HORIZON)]),
            *(("--season", each, MOST_SEASON) for each in self.seasons or ()),
        ):
            if not (type(count) is int and 1 <= count <= most):
                raise InputError(f"{option} counts periods, from 1 to {most:,}. It cannot be {count!r}.")


@dataclass(frozen=True)
class Outline:
    target: Column
    clock: Clock
    frequency: Frequency
    key: tuple[str, ...]
    horizon: int
    seasons: tuple[int, ...] = ()
    absent: str = UNKNOWN
    combine: str | None = None
    inputs: tuple[Column, ...] = ()  # known in advance
    attributes: tuple[Column, ...] = ()  # the same throughout a series; the key's own columns among them
    peers: tuple[tuple[str, float], ...] = ()  # columns of the key, and how many series usually share a value
    closed: tuple[int, ...] = ()  # the hours of each week, or the like, that never have a row
    holidays: str = ""
    holiday_names: tuple[str, ...] = ()
    is_exact: bool = False  # keys are compared as they are spelled
    is_nonnegative: bool = False  # hardly any value in training was below 0
    has_years: bool = False  # training was long enough to learn the time of year
    has_months: bool = False  # and the time of month
    least_scale: float = 1.0  # of a series that has only been 0
    has_own_ends: bool = False  # each series is forecast from its own last row

    @property
    def short_season(self) -> int:
        return self.seasons[0] if self.seasons else 1
