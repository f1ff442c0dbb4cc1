"""One form for each of several targets."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fitwright.features.step import Transform, require
from fitwright.model.blend import CALL_NANOSECONDS


@dataclass(frozen=True, eq=False)
class SideBySide:
    name: ClassVar[str] = "side_by_side"
    forms: tuple[Transform, ...]

    def apply(self, values: np.ndarray) -> np.ndarray:
        return np.concatenate([form.apply(values) for form in self.forms], axis=1)

    def width(self, inputs: int) -> int:
        require(len(self.forms) > 0)
        return sum(form.width(inputs) for form in self.forms)

    def nanoseconds(self) -> float:
        return sum(form.nanoseconds() + CALL_NANOSECONDS for form in self.forms)
