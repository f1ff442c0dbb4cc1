"""Summaries of a column's known values, which stay finite however large those are."""

import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np


def summary(function: Callable[[np.ndarray], Any], values: np.ndarray) -> float:
    """For a function that grows in proportion to the values, such as a mean or a deviation."""
    size = 2.0 ** (math.frexp(float(np.abs(values).max()))[1] - 1)  # a power of two changes no digit
    return min(float(function(values / size)) * size, sys.float_info.max)


def commonest(values: np.ndarray) -> float:
    seen, counts = np.unique(values, return_counts=True)
    return float(seen[counts.argmax()])
