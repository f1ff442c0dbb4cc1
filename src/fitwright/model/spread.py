"""Half the width of a number's prediction interval, row by row."""

from dataclasses import dataclass

import numpy as np

from fitwright.model.blend import Blend

COVERAGE = 0.9


@dataclass(frozen=True)
class Spread:
    log_error: Blend  # reads the prediction, after the encoded row if `uses_columns`
    uses_columns: bool
    lowest: float
    highest: float
    multiplier: float

    def half_widths(self, values: np.ndarray, scores: np.ndarray) -> np.ndarray:
        logs = self.log_error.scores(spread_inputs(values, scores, self.uses_columns))[:, 0]
        return self.multiplier * np.exp(np.minimum(np.maximum(logs, self.lowest), self.highest))


def spread_inputs(values: np.ndarray, scores: np.ndarray, uses_columns: bool) -> np.ndarray:
    return np.concatenate(
        [values if uses_columns else values[:, :0], scores], axis=1, dtype=np.float32, casting="same_kind"
    )
