"""Means over some of the rows, with intervals and tests that allow for weights, groups and time."""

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

    def contrast(self, values: np.ndarray, some: np.ndarray, others: np.ndarray) -> Estimate:
        """Noise is measured about the mean of both, so that a few rows which happen to agree prove nothing."""
        masses = self._cases.masses
        pulls = masses * (some / np.mean(masses * some) - others / np.mean(masses * others))
        influence = pulls * (values - self._mean(values, some | others).value)
        return self._clusters.of_mean(float(influence.mean()), influence)
