"""scikit-learn's decision trees, as forms.

They are all regression trees. On a 0/1 column for each class, the squared error picks the splits that Gini impurity
does, and a class that the fold lacks needs no care.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fitwright.learners.learner import Lesson, Shape
from fitwright.model.forms.trees import Trees, rounded_down
from fitwright.problem.target import Target

IMPORT_SECONDS = 2.5
MOST_EXACT_CLASSES = 32
CODES = 16  # random columns that stand for more classes than that


def as_form(tree: Any, most_leaves: int | None = None) -> Trees:
    """A fitted `tree_`. One that grew best-first can be cut back to how it stood with `most_leaves`."""
    nodes = slice(None if most_leaves is None else 2 * most_leaves - 1)
    children = np.column_stack([tree.children_left, tree.children_right])[nodes]
    children[children[:, 0] >= len(children)] = -1
    features = 2 * tree.feature + (tree.missing_go_to_left == 0)
    return Trees.of_nodes(children, features[nodes], rounded_down(tree.threshold[nodes]), tree.value[nodes, :, 0])


def averages(lesson: Lesson, lengths: Iterable[int], grow: Callable[[np.random.Generator], Trees]) -> Iterator[Trees]:
    """The mean of all the trees so far, after each stage."""
    random = np.random.default_rng(lesson.seed)
    trees: list[Trees] = []
    for length in lengths:
        for _ in range(length):
            lesson.check()
            trees.append(grow(random))
        yield Trees.joined(trees, 1 / len(trees))


def leaf_numbers(tree: Trees, values: np.ndarray) -> np.ndarray:
    """The leaf that each row reaches."""
    numbers = np.arange(len(tree.leaves), dtype=np.float32)[:, None]
    numbered = replace(tree, outputs=1, leaves=numbers, leaf_outputs=tree.leaf_outputs[:0])
    return numbered.apply(values)[:, 0].astype(np.int64)


def tree_seconds(shape: Shape, row_share: float, columns: float, depth: float, is_random: bool = False) -> float:
    """To grow one tree that weighs this many columns at each split."""
    outputs = CODES if shape.classes > MOST_EXACT_CLASSES else shape.outputs
    visits = shape.rows * row_share * min(depth, np.log2(shape.rows + 1))
    return 1e-3 + 1e-9 * float(visits * (1 + columns) * ((8 if is_random else 20) + 0.8 * outputs))


@dataclass(frozen=True)
class Grower:
    """Grows trees on the rows of one fold."""

    values: np.ndarray
    target: Target

    @property
    def _is_coded(self) -> bool:
        return self.target.classes > MOST_EXACT_CLASSES

    @cached_property
    def _columns(self) -> np.ndarray:
        return self.target.columns().astype(np.float64)

    def grow(self, weights: np.ndarray | None, random: np.random.Generator, **options: Any) -> Any:
        from sklearn.tree import DecisionTreeRegressor

        tree = DecisionTreeRegressor(random_state=int(random.integers(1 << 31)), **options)
        if self._is_coded:  # on average, the squared error of random codes is the Gini impurity too
            answers = random.standard_normal((self.target.classes, CODES))[self.target.values]
        else:
            answers = self._columns
        return tree.fit(self.values, answers, weights).tree_

    def means(self, tree: Trees, weights: np.ndarray | None) -> Trees:
        """The tree, with the means of `Target.columns` in its leaves."""
        if not self._is_coded:
            return tree
        totals = np.zeros((len(tree.leaves), self.target.classes), np.float32)
        np.add.at(totals, (leaf_numbers(tree, self.values), self.target.values), 1 if weights is None else weights)
        return replace(tree, outputs=self.target.classes, leaves=totals / totals.sum(axis=1, keepdims=True))

    def votes(self, tree: Trees, weights: np.ndarray | None, random: np.random.Generator) -> Trees:
        """The tree, with each leaf giving 1 to the heaviest of its three or more classes. Lots settle a tie."""
        classes = self.target.classes
        cells, of_row = np.unique(leaf_numbers(tree, self.values) * classes + self.target.values, return_inverse=True)
        order = np.lexsort((random.random(len(cells)), np.bincount(of_row, weights), cells // classes))
        lasts = np.searchsorted(cells // classes, np.arange(len(tree.leaves)), side="right") - 1
        winners = (cells[order[lasts]] % classes).astype(np.int32)
        return replace(tree, outputs=classes, leaves=np.ones((len(winners), 1), np.float32), leaf_outputs=winners)
