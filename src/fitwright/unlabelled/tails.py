"""How far out each cell is in its own column."""

from dataclasses import dataclass

import numpy as np

from fitwright.features.step import Matrix, require, shaped

KNOTS = 21  # on each side of the median


@dataclass(frozen=True)
class Tail:
    """The surprise of a value is minus the logarithm of the chance of one as far out."""

    knots: np.ndarray  # values, or nothing for a category
    surprises: np.ndarray  # at each knot; or of each level, and then of an unseen one
    of_gap: float

    @classmethod
    def of(cls, values: np.ndarray, levels: int) -> Tail:
        known = np.sort(values[~np.isnan(values)]).astype(np.float64)
        # A blank is odd only where blanks are rare, and never as odd as a wild value.
        of_gap = float(np.clip(-np.log((len(values) - len(known) + 1) / len(values)) - 3, 0, 3))
        if levels or not len(known):
            counts = np.bincount(known.astype(np.intp), minlength=levels + 1)
            ordered = np.sort(counts)
            # Levels that were seen once show how often a new one turns up.
            as_rare = np.append(0, ordered.cumsum())[np.searchsorted(ordered, np.maximum(counts, 1), "right")]
            return cls(np.zeros(0), -np.log((as_rare + 0.5) / (len(known) + 0.5)), of_gap)
        chances = np.geomspace(min(2 / len(known), 0.25), 0.5, KNOTS)
        knots = np.unique(np.quantile(known, np.concatenate([chances, 1 - chances])))
        beyond = np.minimum(np.searchsorted(known, knots, "right"), len(known) - np.searchsorted(known, knots))
        return cls(knots, -np.log(np.clip(2 * beyond / len(known), 1 / len(known), 1)), of_gap)

    def surprise(self, values: np.ndarray) -> np.ndarray:
        is_gap, cells = np.isnan(values), np.nan_to_num(values).astype(np.float64)
        if not len(self.knots):
            return np.where(
                is_gap, self.of_gap, self.surprises[np.clip(cells, 0, len(self.surprises) - 1).astype(np.intp)]
            )
        low, high = self.knots[[0, -1]]
        beyond = np.maximum(np.maximum(low - cells, cells - high), 0) / (0.1 * (high - low) or 1e-3 * abs(high) or 1e-3)
        return np.where(is_gap, self.of_gap, np.interp(cells, self.knots, self.surprises) + 3 * np.log1p(beyond))

    def usual(self) -> tuple[float, float]:
        """The range that holds about 90% of a column of numbers."""
        inside = self.knots[self.surprises <= max(np.log(10), self.surprises.min())]
        return float(inside[0]), float(inside[-1])

    def check(self) -> None:
        require(
            shaped(self.knots, np.float64, -1),
            shaped(self.surprises, np.float64, len(self.knots) or -1),
            len(self.surprises) > 0,
        )


def tails_of(matrix: Matrix) -> tuple[Tail, ...]:
    return tuple(Tail.of(values, levels) for values, levels in zip(matrix.values.T, matrix.levels, strict=True))


def surprises(tails: tuple[Tail, ...], values: np.ndarray) -> np.ndarray:
    """(rows, columns)"""
    return np.column_stack([tail.surprise(cells) for tail, cells in zip(tails, values.T, strict=True)])
