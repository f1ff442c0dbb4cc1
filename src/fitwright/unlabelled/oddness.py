"""Four views of how odd a row is, on one scale: isolation, distance, density and tails."""

from dataclasses import dataclass, replace

import numpy as np

from fitwright.features.step import Transform, require, shaped
from fitwright.learners.sklearn_trees import as_form
from fitwright.model.forms.trees import Trees
from fitwright.unlabelled.points import Bells, nearest, stand_ins

VIEWS = ("isolation", "distance", "density", "tails")
WEIGHTS, CEILING = (0.12, 0.75, 0.08, 0.05), 3.0
TREES, TREE_ROWS = 100, 256
NEIGHBOURS, MOST_ROWS, DENSITY_ROWS = 3, 4000, 10_000
ROWS_A_BELL, MOST_BELLS, VARIANCE_FLOOR = 300, 4, 0.01


@dataclass(frozen=True)
class Oddness:
    forest: Transform
    centres: np.ndarray
    bells: Bells
    middles: np.ndarray  # of each view, among ordinary rows
    spreads: np.ndarray

    @classmethod
    def of(cls, forest: Trees, points: np.ndarray, tails: np.ndarray, seed: int) -> Oddness:
        """From ordinary rows in random order, and the surprises of their cells."""
        count = int(np.clip(min(len(points) // ROWS_A_BELL, len(np.unique(points[:MOST_ROWS], axis=0))), 1, MOST_BELLS))
        bells = Bells.of(points[:DENSITY_ROWS], count, VARIANCE_FLOOR, seed)
        found = cls(forest, stand_ins(points[:MOST_ROWS]), bells, np.zeros(4), np.ones(4))
        low, middles, high = np.quantile(
            found.views(points[-DENSITY_ROWS:], tails[-DENSITY_ROWS:]), [0.1, 0.5, 0.9], axis=0
        )
        return replace(found, middles=middles, spreads=np.maximum((high - low) / 2.56, [0.05, 0.1, 0.1, 0.1]))

    def views(self, points: np.ndarray, tails: np.ndarray) -> np.ndarray:
        """(rows, views), each in deviations above the ordinary."""
        spans = nearest(points, self.centres, NEIGHBOURS)[1].cumsum(axis=1, dtype=np.float64)[:, -1] / NEIGHBOURS
        depths = self.bells.heights.max() - self.bells.logs(points).max(axis=1)
        columns = [
            -self.forest.apply(points)[:, 0],
            np.log(spans + 0.1),
            0.5 * np.log(np.maximum(depths, 0) + 0.5),
            np.sqrt((tails**2).cumsum(axis=1)[:, -1]),
        ]
        return (np.column_stack(columns) - self.middles) / self.spreads

    def scores(self, points: np.ndarray, tails: np.ndarray, is_capped: bool = True) -> np.ndarray:
        """Isolation has a ceiling by nature. The others are given one, or one wild cell would outweigh all else."""
        views = self.views(points, tails)
        if is_capped:
            views[:, 1:] = np.minimum(views[:, 1:], CEILING * np.tanh(np.abs(views[:, 1:]) / CEILING))
        return (views * WEIGHTS).cumsum(axis=1)[:, -1]

    def check(self, width: int) -> None:
        require(self.forest.width(width) == 1, shaped(self.centres, np.float32, -1, width), len(self.centres) > 0)
        require(shaped(self.middles, np.float64, len(VIEWS)), shaped(self.spreads, np.float64, len(VIEWS)))
        self.bells.check(width)


def isolation_forest(points: np.ndarray, seed: int) -> Trees:
    """Gives the mean number of random cuts that it takes to isolate a row."""
    from sklearn.ensemble import IsolationForest

    trees = []
    for each in IsolationForest(n_estimators=TREES, max_samples=min(TREE_ROWS, len(points)), random_state=seed).fit(
        points
    ):
        tree, is_leaf = each.tree_, each.tree_.children_left < 0
        left = tree.n_node_samples[is_leaf]
        # The cuts that the rows which still share a leaf would take.
        further = np.where(
            left > 2, 2 * (np.log(np.maximum(left - 1, 1)) + np.euler_gamma - (left - 1) / left), left - 1
        )
        depths = tree.compute_node_depths()[is_leaf] - 1 + further
        trees.append(replace(as_form(tree), leaves=depths[:, None].astype(np.float32)))
    return Trees.joined(trees, 1 / len(trees))
