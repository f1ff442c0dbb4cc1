"""What a forecast aims for, and what its errors cost."""

from dataclasses import dataclass

import numpy as np

from fitwright.forecasting.outline import Question
from fitwright.problem.kinks import Kinks


@dataclass(frozen=True)
class Goal:
    name: str  # cost, rmse, mae or mase
    under: float = 1.0
    over: float = 1.0

    @classmethod
    def of(cls, question: Question) -> Goal:
        stakes = question.stakes
        return (
            cls("cost", stakes.under, stakes.over)
            if stakes.under and stakes.over
            else cls(question.criterion or "rmse")
        )

    @property
    def level(self) -> float | None:
        """The quantile whose expected loss is least, or None for the mean."""
        return None if self.name == "rmse" else self.under / (self.under + self.over)

    @property
    def kinks(self) -> Kinks | None:
        return None if self.level is None else Kinks.pinball(self.level)

    def weights(self, noise: np.ndarray, scale: np.ndarray) -> np.ndarray:
        """A series that has hardly moved yet must not count without limit."""
        return 1 / np.maximum(noise, 0.01 * scale) if self.name == "mase" else np.ones(len(noise))

    def losses(self, errors: np.ndarray) -> np.ndarray:
        """An error is the forecast less the truth."""
        return errors**2 if self.level is None else np.maximum(self.over * errors, -self.under * errors)

    def shown(self, mean_loss: float) -> float:
        return float(np.sqrt(mean_loss) if self.level is None else mean_loss)

    def best_constant(self, values: np.ndarray, weights: np.ndarray) -> float:
        kinks = self.kinks
        return float(kinks.best_constants(values, weights)[0] if kinks else np.average(values, weights=weights))
