"""One series, or the sum of all, as a report draws it."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Line:
    times: np.ndarray
    values: np.ndarray


@dataclass(frozen=True)
class Drawn:
    title: str
    history: Line
    forecast: Line
    bands: tuple[tuple[np.ndarray, np.ndarray], ...]  # the widest first
    backtests: tuple[Line, ...]
    note: str = ""
