"""A target as another that may be easier to learn, and the links that lead back."""

from dataclasses import dataclass, replace

import numpy as np

from fitwright.model.blend import Link
from fitwright.problem.target import Target

SPREADS = (0.15, 0.35, 0.7)  # of the true class around an answer on the scale
SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class Bend:
    """A skewed number as its logarithm, or ordered classes as one number."""

    links: tuple[Link, ...]
    places: np.ndarray | None = None  # of each class on the scale

    @classmethod
    def of(cls, target: Target, rows: np.ndarray) -> Bend | None:
        if target.is_ordered:
            return _to_scale(target.take(rows))
        # A quantile stays that quantile when the scale is bent, but other corners of a loss would move.
        is_cornered = target.kinks is not None and target.kinks.knots != (0.0,)
        if target.classes or target.is_several or target.queries is not None or is_cornered:
            return None
        return _to_logarithm(target.values[rows[:: -(-len(rows) // SAMPLE_ROWS)]], float(target.values.min()))

    def bent(self, target: Target) -> Target:
        if self.places is not None:
            return replace(target, values=self.places[target.values], classes=0, is_ordered=False)
        link = self.links[0]
        return replace(target, values=(np.log(target.values - link.floor) - link.shift) / link.scale)


def _to_logarithm(values: np.ndarray, low: float) -> Bend | None:
    if _skew(values) < 0.8:
        return None
    floors = [low - share * float(values.mean() - low) for share in (0.03, 0.1, 0.3, 1.0, 3.0)]
    floor = min(floors, key=lambda floor: abs(_skew(np.log(values - floor))))
    logs = np.log(values - floor)
    return Bend((Link("exp", floor, float(logs.mean()), float(logs.std()), float(logs.max()) + 0.2),))


def _to_scale(target: Target) -> Bend:
    """Each class takes its share of a logistic distribution, and stands at the mean of that stretch."""
    shares = np.bincount(target.values, minlength=target.classes) + 0.5
    shares /= shares.sum()
    below = np.cumsum(shares)[:-1]
    integrals = np.pad(below * np.log(below) + (1 - below) * np.log(1 - below), 1)
    unit = np.pi / np.sqrt(3)
    cuts = tuple((np.log(below / (1 - below)) / unit).tolist())
    return Bend(
        tuple(Link("ordered", scale=spread / unit, cuts=cuts) for spread in SPREADS), np.diff(integrals) / shares / unit
    )


def _skew(values: np.ndarray) -> float:
    return float(np.mean((values - values.mean()) ** 3) / (values.std() ** 3 + 1e-30))
