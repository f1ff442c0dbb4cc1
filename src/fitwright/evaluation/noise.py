"""How far a measure could be from its true value, given which rows hang together."""

import math
from dataclasses import dataclass

import numpy as np

from fitwright.problem.cases import Answers, Cases
from fitwright.problem.criteria import Criterion
from fitwright.problem.folds import stretches

STRETCHES = 8  # of time, each of which may have its own luck
JACKKNIFE_PARTS = 20


@dataclass(frozen=True)
class Estimate:
    value: float
    effects: tuple[np.ndarray, ...]  # for each way to cluster the rows, what each cluster adds to the value

    def __sub__(self, other: Estimate) -> Estimate:
        pairs = zip(self.effects, other.effects, strict=True)
        return Estimate(self.value - other.value, tuple(mine - theirs for mine, theirs in pairs))

    @property
    def margin(self) -> float:
        """Half of a 95% interval, by the clustering that gives the widest."""
        return float(np.max([_margin(effects) for effects in self.effects]))

    @property
    def p_value(self) -> float:
        """The chance of a value this far from 0, either way, by noise alone."""
        from scipy.special import stdtr

        chances = []
        for effects in self.effects:
            error = _standard_error(effects)
            size = abs(self.value) / error if error else math.inf if self.value else 0.0
            chances.append(2 * float(stdtr(max(len(effects) - 1, 1), -size)))
        return float(np.nan_to_num(np.max(chances), nan=1.0))

    @property
    def margin_ahead(self) -> float:
        """For one further stretch of time, whose own luck does not average out as that of the past ones does."""
        by_rows, by_time = _margin(self.effects[0]), _margin(self.effects[-1])
        if not by_rows < by_time:
            return self.margin
        return by_time * math.sqrt(1 + len(self.effects[-1]) * (1 - (by_rows / by_time) ** 2))


class Clusters:
    def __init__(self, cases: Cases) -> None:
        self._cases = cases
        keys = cases.queries if cases.groups is None else cases.groups
        self._ways = [None if keys is None else np.unique(keys, return_inverse=True)[1]]
        if cases.times is not None:
            spells = np.unique(stretches(cases.times, STRETCHES), return_inverse=True)[1]
            self._ways += [spells] if spells.max() > 1 else []

    @property
    def count(self) -> int:
        return len(self._cases) if self._ways[0] is None else int(self._ways[0].max()) + 1

    def of_mean(self, value: float, influence: np.ndarray) -> Estimate:
        sums = (influence if way is None else np.bincount(way, influence) for way in self._ways)
        return Estimate(value, tuple(each / len(influence) for each in sums))

    def estimate(self, criterion: Criterion, answers: Answers) -> Estimate:
        measure = criterion.measure(self._cases, answers)
        if measure.influence is not None:
            return self.of_mean(measure.value, measure.influence)
        return Estimate(measure.value, tuple(self._jackknifed(criterion, answers, way) for way in self._ways))

    def _jackknifed(self, criterion: Criterion, answers: Answers, way: np.ndarray | None) -> np.ndarray:
        clusters = np.arange(len(self._cases)) if way is None else way
        parts = np.random.default_rng(0).permutation(clusters.max() + 1)[clusters] % JACKKNIFE_PARTS
        count = int(parts.max()) + 1
        rests = (parts != part for part in range(count if count > 1 else 0))
        values = [criterion.measure(self._cases.take(rest), answers.take(rest)).value for rest in rests]
        return -np.array(values) * (count - 1) / count


def _standard_error(effects: np.ndarray) -> float:
    """Infinite for one cluster."""
    if len(effects) < 2 or not np.isfinite(effects).all():
        return math.inf
    unit = float(np.abs(effects).max()) or 1.0
    return unit * float((effects / unit).std(ddof=1)) * math.sqrt(len(effects))


def _margin(effects: np.ndarray) -> float:
    """With Student's allowance for few clusters."""
    freedom = max(len(effects) - 1, 1)
    return (1.96 + 2.4 / freedom + 8.4 / freedom**2.7) * _standard_error(effects)


def share_interval(value: float, margin: float, count: float) -> tuple[float, float]:
    """Wilson's, for as many rows as would give this much noise; or for `count` where the rows all agree."""
    rows = 3.84 * value * (1 - value) / margin**2 if 1e-12 < margin < math.inf and 0 < value < 1 else count
    middle = (value + 1.92 / rows) / (1 + 3.84 / rows)
    half = 1.96 * math.sqrt(max(value * (1 - value), 0) / rows + 0.96 / rows**2) / (1 + 3.84 / rows)
    return min(max(middle - half, 0.0), value), max(min(middle + half, 1.0), value)
