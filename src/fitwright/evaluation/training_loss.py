"""The loss that the search minimises, in terms that users know where there are any."""

import math
from dataclasses import dataclass

from fitwright.model.meaning import Meaning
from fitwright.problem.target import Target, Task

UNNAMED = "loss"


@dataclass(frozen=True)
class TrainingLoss:
    name: str
    scale: float = 1.0

    @classmethod
    def of(cls, meaning: Meaning, target: Target) -> TrainingLoss:
        if target.classes:
            return cls("log_loss", 1 / target.outputs if target.is_several else 1.0)
        is_plain = meaning.task is Task.REGRESSION and not target.kinks and not meaning.units[0].is_logged
        return cls("rmse", meaning.units[0].scale) if is_plain else cls(UNNAMED)

    def shown(self, mean: float) -> float:
        """From the mean of `Target.losses`."""
        return self.scale * (math.sqrt(2 * mean) if self.name == "rmse" else float(mean))
