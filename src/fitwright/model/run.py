"""What one call of `fit` produced, and what it tells while it works."""

from dataclasses import dataclass
from typing import Protocol

from fitwright.model.model import Model


@dataclass(frozen=True)
class Run:
    model: Model
    # These may quote cells, so they stay out of the model file.
    reading_notes: tuple[str, ...]
    search_notes: tuple[str, ...]


class Watcher(Protocol):
    def note(self, text: str) -> None:
        """Something that the user should know before the search is over."""

    def searching(self, trials: int, criterion: str, value: float | None) -> None:
        """Called many times a second."""
