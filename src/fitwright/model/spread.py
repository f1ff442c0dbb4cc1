"""The ends of a number's prediction interval, row by row."""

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
    lean: float = 0.0  # from -1 to 1: how much of the interval lies above the prediction rather than below
    output: int = 0  # which score is the prediction

    def ends(self, values: np.ndarray, scores: np.ndarray) -> np.ndarray:
        middle = scores[:, self.output : self.output + 1]
        logs = self.log_error.scores(spread_inputs(values, middle, self.uses_columns))
        half_widths = self.multiplier * np.exp(np.minimum(np.maximum(logs, self.lowest), self.highest))
        return middle + half_widths * (self.lean - 1, self.lean + 1)


def spread_inputs(values: np.ndarray, scores: np.ndarray, uses_columns: bool) -> np.ndarray:
    return np.concatenate(
        [values if uses_columns else values[:, :0], scores], axis=1, dtype=np.float32, casting="same_kind"
    )
