"""All that is known of a table."""

from dataclasses import dataclass

from fitwright.profiling.columns import Summary
from fitwright.profiling.relations import Relations
from fitwright.profiling.repeats import Repeats


@dataclass(frozen=True)
class Balance:
    target: str
    task: str
    blanks: int
    classes: tuple[tuple[str, int], ...]  # with their rows, the commonest first; empty for numbers


@dataclass(frozen=True)
class Profile:
    name: str
    rows: int
    columns: tuple[Summary, ...]
    duplicates: Repeats
    contradictions: Repeats
    relations: Relations
    balance: Balance | None
    left_out: dict[str, str]  # the columns that `fit` would not learn from, with the reason
    suspected_leaks: dict[str, str]
    notes: tuple[str, ...]  # of reading
