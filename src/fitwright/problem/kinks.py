"""Convex piecewise-linear losses of an error, which is the prediction minus the truth."""

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class Kinks:
    """The loss is 0 at no error. Its slope begins at `starts`, and rises by a jump at each knot."""

    starts: tuple[float, ...]  # one for each output
    knots: tuple[float, ...] = (0.0,)
    jumps: tuple[float, ...] = (1.0,)

    @classmethod
    def pinball(cls, *quantiles: float) -> Kinks:
        return cls(tuple(-quantile for quantile in quantiles))

    def of_output(self, output: int) -> Kinks:
        return replace(self, starts=(self.starts[output],))

    def standardised(self, scale: float) -> Kinks:
        """For errors in units of `scale`, with jumps that add up to 1. The best answers stay the same."""
        total = sum(self.jumps)
        return Kinks(
            tuple(start / total for start in self.starts),
            tuple(knot / scale for knot in self.knots),
            tuple(jump / total for jump in self.jumps),
        )

    def losses(self, errors: np.ndarray) -> np.ndarray:
        """`errors` is (rows, outputs), and so is the result."""
        losses = errors * np.array(self.starts, errors.dtype)
        for knot, jump in zip(self.knots, self.jumps, strict=True):
            losses += jump * (np.maximum(errors - knot, 0) - max(-knot, 0))
        return losses

    def smoothed(self, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Slopes with the corners just rounded off, and a curvature close to that of the expected loss."""
        reach = float(np.abs(errors).mean()) + 1e-9
        slopes, bends = np.zeros_like(errors) + np.array(self.starts, errors.dtype), np.zeros_like(errors)
        for knot, jump in zip(self.knots, self.jumps, strict=True):
            past = (errors - knot) / reach
            slopes += jump / 2 * (1 + past / np.sqrt(past**2 + 1e-3))
            bends += jump / (2 * reach) / np.sqrt(past**2 + 1)
        return slopes, bends

    def best_constants(self, values: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        """For each output, where the summed slope over these values turns upwards."""
        corners = np.add.outer(np.array(self.knots), values).ravel()
        rises = np.outer(self.jumps, np.ones(len(values)) if weights is None else weights).ravel()
        order = np.argsort(corners)
        risen = np.cumsum(rises[order]) * (sum(self.jumps) / rises.sum())
        return corners[order[np.searchsorted(risen, -np.array(self.starts)).clip(max=len(order) - 1)]]
