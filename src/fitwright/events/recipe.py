"""What a model keeps of its other tables: how to read them, and which columns to make. It holds none of their rows."""

from dataclasses import dataclass

from fitwright.data.table import Column, Kind


@dataclass(frozen=True)
class Window:
    length: float  # in seconds, or in the unit of a time column that holds numbers
    words: str


@dataclass(frozen=True)
class Mix:
    """A column of categories in a log."""

    column: str
    levels: tuple[str, ...]  # the common ones, as `key_text` spells them
    is_few: bool  # so that the latest one is worth learning from


@dataclass(frozen=True)
class Lookup:
    name: str
    on: tuple[str, ...]
    columns: tuple[Column, ...]
    given_as: tuple[str, ...]  # the name of each column once it is joined
    log: int | None = None  # the log that it joins, if not the rows


@dataclass(frozen=True)
class LogRecipe:
    name: str
    prefix: str  # of its columns' names
    time: Column
    windows: tuple[Window, ...]
    numbers: tuple[Column, ...] = ()
    mixes: tuple[Mix, ...] = ()
    delay: float = 0.0  # where cut-offs have a clock and events only a date, an event counts once its day is over

    @property
    def unit(self) -> tuple[str, float]:
        """What lengths of time are told in."""
        return ("days", 86400.0) if self.time.kind is Kind.TIME else ("time", 1.0)


@dataclass(frozen=True)
class LinkRecipe:
    name: str
    ends: tuple[str, str]
    time: Column | None
    window: Window | None


@dataclass(frozen=True)
class Sides:
    key: tuple[str, ...]
    cutoff: Column | None
    logs: tuple[LogRecipe, ...]
    links: LinkRecipe | None
    lookups: tuple[Lookup, ...]
    made: tuple[str, ...]  # the names of all the columns that they give
    is_exact: bool = False  # keys are compared as they are spelled
    on_the_wall: bool = False  # the cut-offs have no zone, so every time is read as its local clock showed it
    last_cutoff: float | None = None  # of the rows that were made from the log
