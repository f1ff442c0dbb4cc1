"""What errors cost, as the user states it."""

import math
import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from fitwright.data.spelling import listing, quote
from fitwright.data.target import TargetColumn
from fitwright.errors import InputError
from fitwright.problem.kinks import Kinks

MOST_QUANTILES = 25
MOST_POINTS = 50
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?"


@dataclass(frozen=True)
class Stakes:
    costs: tuple[str, ...] = ()  # each TRUE:PREDICTED=AMOUNT
    under: float | None = None  # for each unit by which a prediction is too low
    over: float | None = None
    points: tuple[tuple[float, float], ...] = ()  # errors, and their costs
    quantiles: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if len(self.options) > 1:
            raise InputError(f"{' and '.join(self.options[:2])} both say what an error costs. Choose one of them.")
        if (self.under is None) != (self.over is None):
            raise InputError("--under and --over go together: the cost of each unit too low, and of each too high.")
        for option, amount in (("--under", self.under), ("--over", self.over)):
            if amount is not None and not 0 < amount < math.inf:
                raise InputError(f"{option} must be above 0, not {amount:g}, or the best answer would be endless.")
        for quantile in self.quantiles:
            if not 0 < quantile < 1:
                raise InputError(f"--quantile lies between 0 and 1, such as 0.9, not {quantile:g}.")
        if len(self.quantiles) > MOST_QUANTILES or len(self.points) > MOST_POINTS:
            raise InputError(f"Give at most {MOST_QUANTILES} of --quantile, or {MOST_POINTS} points of --loss.")
        self.kinks()

    @property
    def options(self) -> list[str]:
        """Those that were given."""
        given = {"--cost": self.costs, "--under": (self.under, self.over) != (None, None), "--loss": self.points}
        return [option for option, value in (given | {"--quantile": self.quantiles}).items() if value]

    @property
    def criterion(self) -> str | None:
        return "pinball" if self.quantiles else "cost" if self.options else None

    def kinks(self) -> Kinks | None:
        if self.under is not None and self.over is not None:
            return Kinks((-self.under,), (0.0,), (self.under + self.over,))
        return _through(self.points) if self.points else Kinks.pinball(*self.quantiles) if self.quantiles else None


def _through(given: tuple[tuple[float, float], ...]) -> Kinks:
    """The loss that joins these points and no error at no cost, and carries on straight beyond them."""
    points = sorted({*given, (0.0, 0.0)})
    for (error, first), (same, second) in pairwise(points):
        if error == same:
            raise InputError(f"--loss gives an error of {error:g} two costs, {first:g} and {second:g}. Keep one.")
    slopes = [(after - before) / (right - left) for (left, before), (right, after) in pairwise(points)]
    jumps = {point[0]: later - earlier for point, (earlier, later) in zip(points[1:], pairwise(slopes), strict=False)}
    tiny = 1e-9 * max(map(abs, slopes), default=0)
    for knot, jump in jumps.items():
        if jump < -tiny:
            raise InputError(
                f"--loss is not convex: its slope falls at an error of {knot:g}. "
                "Each further unit of error must cost at least as much as the one before."
            )
    if not slopes or not slopes[0] < 0 < slopes[-1] or min(cost for _, cost in points) < 0:
        raise InputError(
            "--loss must be 0 at no error, never negative, and rise on both sides. "
            "Give ERROR=COST for errors below and above 0, such as --loss=-10=30 --loss 10=10."
        )
    jumps = {knot: jump for knot, jump in jumps.items() if jump > tiny}
    return Kinks((slopes[0],), tuple(jumps), tuple(jumps.values()))


def cost_table(costs: tuple[str, ...], target: TargetColumn) -> tuple[np.ndarray, tuple[str, ...], int]:
    """`Terms.costs`, the columns that it depends on, and how many errors were not priced and so cost 1."""
    classes, stated = len(target.labels), dict[tuple[int, int], tuple[float, str]]()
    for text in costs:
        cell, amount = _cost(text, target)
        if stated.setdefault(cell, amount) != amount:
            raise InputError(f"--cost {quote(text)} contradicts another cost for the same two classes. Keep one.")
    columns = tuple(dict.fromkeys(column for _, column in stated.values() if column))
    table = np.zeros((1 + len(columns), classes, classes))
    table[0] = 1 - np.eye(classes)
    for (true, predicted), (factor, column) in stated.items():
        table[0, true, predicted] = 0
        table[1 + columns.index(column) if column else 0, true, predicted] = factor
    for choice in np.flatnonzero((table <= table.min(axis=2, keepdims=True)).all(axis=(0, 1))):
        raise InputError(
            f"With these costs, always answering {quote(target.labels[choice])} is best, so there is nothing to "
            "learn. Each is --cost TRUE:PREDICTED=AMOUNT, where a gain is negative."
        )
    return table, columns, classes * (classes - 1) - sum(true != predicted for true, predicted in stated)


def _cost(text: str, target: TargetColumn) -> tuple[tuple[int, int], tuple[float, str]]:
    """A label may itself hold a colon, so every way to part the two is tried."""
    pair, _, amount = text.rpartition("=")
    ways = [(pair[:at], pair[at + 1 :]) for at, letter in enumerate(pair) if letter == ":"]
    if not ways or not amount.strip():
        raise InputError(f'--cost takes TRUE:PREDICTED=AMOUNT, such as "bad:good=5", not {quote(text)}.')
    cells = [(target.index_of(true), target.index_of(predicted)) for true, predicted in ways]
    for true, predicted in cells:
        if true is not None and predicted is not None:
            return (true, predicted), _amount(amount.strip())
    nearest = min(range(len(ways)), key=lambda way: cells[way].count(None))
    raise InputError(
        f"--cost {quote(text)} names the class {quote(ways[nearest][cells[nearest][0] is not None])}, which "
        f"{quote(target.name)} does not have. Its classes are {listing(target.labels, most=12)}."
    )


def _amount(text: str) -> tuple[float, str]:
    """A factor, and the column that it multiplies, if any."""
    if re.fullmatch(_NUMBER, bare := text.strip("$€£ ")):
        return float(bare), ""
    if re.fullmatch(r"[\d.,]+", bare):
        raise InputError(f"--cost has the amount {quote(text)}. Write it plainly, as in 1000 or 2.5.")
    for pattern in (rf"(?P<factor>{_NUMBER})\s*\*\s*(?P<column>.+)", rf"(?P<column>.+?)\s*\*\s*(?P<factor>{_NUMBER})"):
        if parts := re.fullmatch(pattern, text):
            return float(parts["factor"]), parts["column"]
    return (-1.0, text[1:].strip()) if text.startswith("-") else (1.0, text)
