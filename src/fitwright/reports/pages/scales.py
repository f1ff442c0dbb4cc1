"""From values to places along an axis, and the ticks to mark."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from fitwright.data.describing import brief

MOST_TICKS = 6
LARGEST = 1e300
_SUFFIXES = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"))


@dataclass(frozen=True)
class Scale:
    """What is asked of an axis."""

    label: str = ""
    spans: Sequence[float] = ()  # values that it must reach
    is_log: bool = False
    is_share: bool = False
    ticks: Sequence[tuple[float, str]] | None = None
    most_ticks: int = MOST_TICKS


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    is_log: bool
    ticks: tuple[tuple[float, str], ...]  # each a share of the way along

    @classmethod
    def of(cls, scale: Scale, *values: Sequence[float] | np.ndarray | None) -> Axis:
        parts = [np.ravel(np.asarray(each, np.float64)) for each in (scale.spans, *values) if each is not None]
        known = np.concatenate(parts)
        known = known[(np.abs(known) < LARGEST) & ((known > 0) | (not scale.is_log))]
        known = np.log10(known) if scale.is_log else known
        low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 1.0)
        # Differences too slight to matter are not blown up to fill the plot.
        is_flat = high - low <= (1e-5 if scale.ticks is None else 1e-12) * max(abs(low), abs(high), 1e-290)
        margin = 0.1 * abs(high) or 1.0 if is_flat else 0.03 * (high - low)
        low, high = low - margin, high + margin
        if scale.ticks is not None:
            ticks = [(math.log10(at) if scale.is_log else at, text) for at, text in scale.ticks]
        else:
            ticks = _powers(low, high, scale) if scale.is_log else _steps(low, high, scale)
        shares = tuple(((at - low) / (high - low), text) for at, text in ticks if low <= at <= high)
        return cls(scale.label, low, high, scale.is_log, shares)

    def places(self, values: Sequence[float] | np.ndarray | float) -> np.ndarray:
        """From 0 to 1, and NaN for a value that has none."""
        with np.errstate(all="ignore"):
            along = np.log10(np.maximum(values, 0)) if self.is_log else np.asarray(values, np.float64)
            return np.clip((along - self.low) / (self.high - self.low), 0, 1)


def _steps(low: float, high: float, scale: Scale) -> list[tuple[float, str]]:
    start = math.floor(math.log10((high - low) / scale.most_ticks))
    steps = (digit * 10.0**power for power in count(start) for digit in (1, 2, 5))
    step = next(each for each in steps if math.floor(high / each) - math.ceil(low / each) < scale.most_ticks)
    ticks = [step * each for each in range(math.ceil(low / step), math.floor(high / step) + 1)] or [(low + high) / 2]
    size = max(abs(low), abs(high))
    digits = max(math.ceil(math.log10(size / step)) + 1, 2)
    return [(each, _text(each, size, digits, scale.is_share)) for each in ticks]


def _powers(low: float, high: float, scale: Scale) -> list[tuple[float, str]]:
    powers = range(math.floor(low), math.floor(high) + 1)
    for digits in ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
        ticks = [each for power in powers for digit in digits if low <= math.log10(each := digit * 10.0**power) <= high]
        if len(ticks) <= scale.most_ticks:
            break
    if len(ticks) < 2:
        return [(math.log10(at), text) for at, text in _steps(10**low, 10**high, scale)]
    return [(math.log10(each), _text(each, each, 3, False)) for each in ticks[:: -(-len(ticks) // scale.most_ticks)]]


def _text(value: float, size: float, digits: int, is_share: bool) -> str:
    if is_share:
        return f"{brief(100 * value, digits)}%"
    unit, suffix = next((each for each in _SUFFIXES if 1e4 <= size < 1e15 and size >= each[0]), (1.0, ""))
    return brief(value / unit, digits) + suffix * bool(value)
