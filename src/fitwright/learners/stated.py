"""Reads settings that a user may have stated, and refuses those that make no sense."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import NoReturn

from fitwright.errors import InputError
from fitwright.learners.learner import Settings, growing

MOST_TREES = 20_000


@dataclass(frozen=True)
class Stated:
    learner: str
    settings: Settings

    def whole(self, name: str, least: int = 0, most: float = math.inf) -> int:
        value = self._finite(name)
        if not (least <= value <= most and value.is_integer()):
            self._refuse(name, f"a whole number {_between(least, most)}")
        return int(value)

    def number(self, name: str, most: float = math.inf) -> float:
        value = self._finite(name)
        if not 0 <= value <= most:
            self._refuse(name, f"a number {_between(0, most)}")
        return value

    def share(self, name: str) -> float:
        value = self._finite(name)
        if not 0 < value <= 1:
            self._refuse(name, "a number above 0 and at most 1")
        return value

    def choice(self, name: str, options: Sequence[str]) -> str:
        if self.settings[name] not in options:
            self._refuse(name, f"{', '.join(options[:-1])} or {options[-1]}")
        return self.settings[name]

    def _finite(self, name: str) -> float:
        """NaN, which is in no range, for anything but a finite number."""
        value = self.settings[name]
        is_number = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
        return float(value) if is_number else math.nan

    def _refuse(self, name: str, wanted: str) -> NoReturn:
        raise InputError(f"{self.learner}.{name} must be {wanted}, not {self.settings[name]!r}.")


def _between(least: float, most: float) -> str:
    return f"of at least {least}" if most == math.inf else f"from {least} to {most}"


def stage_lengths(stated: int, first: int, most: int, factor: float = 1.4) -> Iterable[int]:
    """One stage of the stated size, or, for 0, growing ones for validation to choose among."""
    return [stated] if stated else growing(first, most, factor)
