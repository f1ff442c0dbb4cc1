"""Means over some of the rows, with intervals and tests that allow for weights, groups and time."""

import math
from dataclasses import dataclass, replace

import numpy as np

from fitwright.evaluation.noise import Clusters, Estimate, share_interval
from fitwright.problem.cases import Cases, mean_of

FEWEST_ROWS = 5  # for the interval of a mean
FALSE_ALARMS = 0.015  # for each kind of caution, so that a whole report has one in under a tenth of clean tables


@dataclass(frozen=True)
class Rate:
    value: float
    low: float
    high: float
    rows: int


class Rates:
    def __init__(self, cases: Cases) -> None:
        self._cases, self._clusters = replace(cases, known=None), Clusters(cases)

    def _mean(self, values: np.ndarray, rows: np.ndarray) -> Estimate:
        found = mean_of(values, replace(self._cases, weights=self._cases.masses * rows))
        assert found.influence is not None
        return self._clusters.of_mean(found.value, found.influence)

    def of(self, values: np.ndarray, rows: np.ndarray) -> Rate:
        """`rows` is a mask. Booleans give a share."""
        if not (count := int(np.count_nonzero(rows))):
            return Rate(np.nan, np.nan, np.nan, 0)
        mean = self._mean(values, rows)
        if values.dtype == bool:
            return Rate(mean.value, *share_interval(min(mean.value, 1.0), mean.margin, count), count)
        margin = mean.margin * (1 + 2 / (count - 1)) if count >= FEWEST_ROWS else np.nan
        return Rate(mean.value, mean.value - margin, mean.value + margin, count)

    def contrast(self, values: np.ndarray, some: np.ndarray, others: np.ndarray) -> tuple[float, float]:
        """The difference between two means, and its p-value."""
        masses, both = self._cases.masses, some | others
        pulls = masses * (some / np.mean(masses * some) - others / np.mean(masses * others))
        deviations = values - self._mean(values, both).value
        gap = self._clusters.of_mean(float(np.mean(pulls * deviations)), pulls * deviations)
        # A few rows that happen to agree show little noise of their own, so that of all the rows is a floor.
        floor = np.linalg.norm(pulls) / len(pulls) * np.sqrt(np.mean(deviations[both] ** 2))
        return gap.value, max(gap.p_value, math.erfc(abs(gap.value) / (math.sqrt(2) * floor)) if floor else 1.0)
