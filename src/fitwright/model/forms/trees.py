"""A sum of binary trees, as flat arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np

from fitwright.compiling import compiled
from fitwright.features.step import require, shaped, within

IN_STEP = 16  # trees walked together, so that the processor never waits on one
SWEPT_SPLITS, MOST_SWEPT_SPLITS = 100, 256  # in the mean tree, and in any
SWEPT_ROWS = 128


@dataclass(frozen=True, eq=False)
class Trees:
    """A node is an index into the splits if it is 0 or more, and `~leaf` otherwise."""

    name: ClassVar[str] = "trees"
    outputs: int
    roots: np.ndarray
    first_outputs: np.ndarray  # where in the scores each tree's leaf is added
    features: np.ndarray  # twice the column, plus 1 if a gap goes right
    thresholds: np.ndarray  # a value goes right if it is greater
    children: np.ndarray  # (splits, 2)
    leaves: np.ndarray  # (leaves, 1 or outputs)
    # If not empty, how far past its tree's first output each leaf is added. A vote for one class is then one cell.
    leaf_outputs: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int32))

    @classmethod
    def of_nodes(cls, children: np.ndarray, features: np.ndarray, thresholds: np.ndarray, values: np.ndarray) -> Trees:
        """One tree whose splits and leaves share a numbering, from 0 at the root. A leaf has negative children."""
        is_leaf = children[:, 0] < 0
        numbers = np.where(is_leaf, -np.cumsum(is_leaf, dtype=np.int32), np.cumsum(~is_leaf) - 1).astype(np.int32)
        return cls(
            values.shape[1],
            numbers[:1],
            np.zeros(1, np.int32),
            features[~is_leaf].astype(np.int32),
            thresholds[~is_leaf],
            numbers[children[~is_leaf]],
            values[is_leaf].astype(np.float32),
        )

    @classmethod
    def constant(cls, scores: np.ndarray, leaf_width: int) -> Trees:
        """Trees without splits, which can be joined with others whose leaves are as wide."""
        firsts, none = np.arange(0, len(scores), leaf_width, dtype=np.int32), np.zeros(0, np.int32)
        leaves = scores.astype(np.float32).reshape(-1, leaf_width)
        roots = ~np.arange(len(firsts), dtype=np.int32)
        return cls(len(scores), roots, firsts, none, none.astype(np.float32), none.reshape(0, 2), leaves)

    @classmethod
    def joined(cls, parts: Sequence[Trees], scale: float = 1.0) -> Trees:
        splits = np.cumsum([0] + [len(part.features) for part in parts])
        leaves = np.cumsum([0] + [len(part.leaves) for part in parts])

        def moved(name: str) -> np.ndarray:
            pieces = zip((getattr(part, name) for part in parts), splits.tolist(), leaves.tolist(), strict=False)
            return np.concatenate([renumbered(nodes, split, leaf) for nodes, split, leaf in pieces])

        def stacked(name: str) -> np.ndarray:
            return np.concatenate([getattr(part, name) for part in parts])

        return cls(
            parts[0].outputs,
            moved("roots"),
            stacked("first_outputs"),
            stacked("features"),
            stacked("thresholds"),
            moved("children"),
            stacked("leaves") * np.float32(scale),
            stacked("leaf_outputs"),
        )

    @property
    def cells(self) -> int:
        """How many numbers the arrays hold, near enough."""
        return 4 * len(self.features) + self.leaves.size + len(self.leaf_outputs)

    @cached_property
    def _packed(self) -> tuple[np.ndarray, np.ndarray]:
        """A split's four fields side by side, as integers and as floats. Finished walks idle on split 0."""
        packed = np.zeros((max(len(self.features), 1), 4), np.int32)
        packed[: len(self.features)] = np.column_stack([self.children, self.features, self.thresholds.view(np.int32)])
        return packed.reshape(-1), packed.view(np.float32).reshape(-1)

    def apply(self, values: np.ndarray) -> np.ndarray:
        out = np.zeros((len(values), self.outputs), np.float32)
        # Both add the same leaves in the same order, so they agree to the last digit.
        if len(values) < 4 + len(self.features) / (3 * len(self.roots) + 1) or self._stops is None:
            _walk(values, self.roots, self.first_outputs, *self._packed, self.leaves, self.leaf_outputs, out)
        else:
            _sweep(values, self.roots, self._stops, self.first_outputs, *self._packed, self.leaves.reshape(-1), out)
        return out

    @cached_property
    def _stops(self) -> np.ndarray | None:
        """Where each tree's splits end, if the trees are small and each lies in one stretch. Then batches are swept."""
        starts = self.roots[self.roots >= 0]
        sizes = np.diff(starts, append=len(self.features))
        if self.leaves.shape[1] != 1 or self.leaf_outputs.size or not len(starts) or starts[0] or sizes.min() < 1:
            return None
        if sizes.mean() > SWEPT_SPLITS or sizes.max() > MOST_SWEPT_SPLITS:
            return None
        stops = np.zeros_like(self.roots)
        stops[self.roots >= 0] = starts + sizes
        return stops if (self.children.max(axis=1) < np.repeat(starts + sizes, sizes)).all() else None

    def width(self, inputs: int) -> int:
        splits, trees = self.features.size, self.roots.size
        require(inputs > 0, shaped(self.features, np.int32, splits), shaped(self.thresholds, np.float32, splits))
        require(shaped(self.children, np.int32, splits, 2), shaped(self.leaves, np.float32, -1, -1))
        require(shaped(self.roots, np.int32, trees), shaped(self.first_outputs, np.int32, trees))
        require(shaped(self.leaf_outputs, np.int32, len(self.leaves) if self.leaf_outputs.size else 0))
        reach = self.leaves.shape[1] + int(self.leaf_outputs.max(initial=0))
        require(
            within(self.features, 0, 2 * inputs),
            within(self.leaf_outputs, 0, self.outputs),
            within(self.first_outputs, 0, self.outputs - reach + 1),
        )
        require(within(self.roots, -len(self.leaves), splits), within(self.children, -len(self.leaves), splits))
        # Children come after their parents, so every walk ends.
        require(((self.children < 0) | (self.children > np.arange(splits)[:, None])).all())
        return self.outputs

    def nanoseconds(self) -> float:
        depth = np.log2(len(self.leaves) / max(len(self.roots), 1) + 1)
        return len(self.roots) * (12 * float(depth) + self.leaves.shape[1])

    def batch_nanoseconds(self) -> float:
        return self.nanoseconds() / 3 if self._stops is None else 0.3 * len(self.roots) + 0.14 * len(self.features)


def renumbered(nodes: np.ndarray, splits_before: np.ndarray | int, leaves_before: np.ndarray | int) -> np.ndarray:
    return np.where(nodes >= 0, nodes + splits_before, nodes - leaves_before).astype(np.int32)


def rounded_down(thresholds: np.ndarray) -> np.ndarray:
    """float32 thresholds that send every float32 value the same way as the float64 ones."""
    exact = np.clip(thresholds, -3e38, 3e38)
    nearest = exact.astype(np.float32)
    return np.where(nearest > exact, np.nextafter(nearest, np.float32(-np.inf)), nearest)


@compiled
def _walk(
    values: np.ndarray,
    roots: np.ndarray,
    first_outputs: np.ndarray,
    links: np.ndarray,
    thresholds: np.ndarray,
    leaves: np.ndarray,
    leaf_outputs: np.ndarray,
    out: np.ndarray,
) -> None:
    inputs, block = values.shape[1], 128 if len(values) > 128 else len(values)
    # Each value twice, with gaps as -inf and as +inf, so that a split needs no branch.
    doubled = np.empty((block, 2 * inputs), np.float32)
    nodes = np.empty(IN_STEP, np.int64)
    for top in range(0, len(values), 128):
        rows = block if top + block <= len(values) else len(values) - top
        for row in range(rows):
            for column in range(inputs):
                value = values[top + row, column]
                doubled[row, 2 * column] = value if value == value else -np.inf
                doubled[row, 2 * column + 1] = value if value == value else np.inf
        for first in range(0, len(roots), IN_STEP):
            count = IN_STEP if first + IN_STEP <= len(roots) else len(roots) - first
            for row in range(rows):
                cells, walking = doubled[row], 0
                for tree in range(count):
                    nodes[tree] = roots[first + tree]
                while walking >= 0:
                    walking = -1
                    for tree in range(count):
                        node = nodes[tree]
                        ended = node >> 63
                        at = np.uint64(4 * (node & ~ended))
                        right = cells[np.uint32(links[at + np.uint64(2)])] > thresholds[at + np.uint64(3)]
                        node = (node & ended) | (links[at + np.uint64(right)] & ~ended)
                        nodes[tree] = node
                        walking &= node
                for tree in range(count):
                    leaf, output = np.uint64(~nodes[tree]), np.uint64(first_outputs[first + tree])
                    if len(leaf_outputs):
                        output += np.uint64(leaf_outputs[leaf])
                    for index in range(leaves.shape[1]):
                        out[top + row, output + np.uint64(index)] += leaves[leaf, index]


@compiled
def _sweep(
    values: np.ndarray,
    roots: np.ndarray,
    stops: np.ndarray,
    first_outputs: np.ndarray,
    links: np.ndarray,
    thresholds: np.ndarray,
    leaves: np.ndarray,
    out: np.ndarray,
) -> None:
    """Tries every split on every row, from the leaves up. For small trees, vector instructions make that quicker."""
    inputs, block = values.shape[1], np.uint64(SWEPT_ROWS if len(values) > SWEPT_ROWS else len(values))
    doubled = np.empty(2 * inputs * np.int64(block), np.float32)
    below = np.empty(MOST_SWEPT_SPLITS * np.int64(block), np.float32)  # the leaf that each split leads each row to
    sums = np.empty(out.shape[1] * np.int64(block), np.float32)
    for top in range(0, len(values), SWEPT_ROWS):
        rows = np.uint64(SWEPT_ROWS if top + SWEPT_ROWS <= len(values) else len(values) - top)
        for column in range(inputs):
            at = np.uint64(2 * column) * block
            for row in range(rows):
                value = values[np.uint64(top) + row, column]
                doubled[at + row] = value if value == value else -np.inf
                doubled[at + block + row] = value if value == value else np.inf
        for index in range(len(sums)):
            sums[index] = 0
        for tree in range(len(roots)):
            root, output = roots[tree], np.uint64(first_outputs[tree]) * block
            if root < 0:
                for row in range(rows):
                    sums[output + row] += leaves[~root]
                continue
            for node in range(stops[tree] - 1, root - 1, -1):
                at = np.uint64(4 * node)
                left, right, cut = links[at], links[at + np.uint64(1)], thresholds[at + np.uint64(3)]
                cells, own = np.uint64(links[at + np.uint64(2)]) * block, np.uint64(node - root) * block
                lefts, rights = np.uint64(left - root) * block, np.uint64(right - root) * block
                if left < 0 and right < 0:
                    low, high = leaves[np.uint32(~left)], leaves[np.uint32(~right)]
                    for row in range(rows):
                        below[own + row] = high if doubled[cells + row] > cut else low
                elif left < 0:
                    low = leaves[np.uint32(~left)]
                    for row in range(rows):
                        high = below[rights + row]
                        below[own + row] = high if doubled[cells + row] > cut else low
                elif right < 0:
                    high = leaves[np.uint32(~right)]
                    for row in range(rows):
                        low = below[lefts + row]
                        below[own + row] = high if doubled[cells + row] > cut else low
                else:
                    for row in range(rows):
                        low, high = below[lefts + row], below[rights + row]
                        below[own + row] = high if doubled[cells + row] > cut else low
            for row in range(rows):
                sums[output + row] += below[row]
        for index in range(out.shape[1]):
            for row in range(rows):
                out[np.uint64(top) + row, index] = sums[np.uint64(index) * block + row]
