"""Rules from a tree of itemsets, and which of them say something new."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from fitwright.baskets.itemsets import TooMany, Tree
from fitwright.compiling import compiled

FALSE_RULES = 0.05  # the chance that pruning lets any through
MOST_SIZE = 60  # a set's subsets are the bits of one number


@dataclass(frozen=True)
class Links:
    """Nodes of a tree, for each rule."""

    wholes: np.ndarray
    lefts: np.ndarray
    rights: np.ndarray

    def take(self, rows: np.ndarray) -> Links:
        return Links(self.wholes[rows], self.lefts[rows], self.rights[rows])


def most_left(counts: np.ndarray, confidence: Fraction) -> np.ndarray:
    """The most baskets that a left side may be in, for each count of the whole. In whole numbers, so it is exact."""
    different, codes = np.unique(counts, return_inverse=True)
    return np.array([min(each // confidence, 2**62) if confidence else 2**62 for each in different.tolist()], np.int64)[
        codes
    ]


def _arrays(tree: Tree) -> tuple[np.ndarray, ...]:
    children = 1 + np.searchsorted(tree.parents[1:], np.arange(len(tree.parents) + 1))
    return tree.parents, tree.items, tree.counts, children


def rules_of(tree: Tree, confidence: Fraction, most: int) -> Links:
    found = np.empty((3, most + 1), np.int32)
    if (count := _rules(*_arrays(tree), most_left(tree.counts, confidence), found)) > most:
        raise TooMany
    return Links(*found[:, :count].astype(np.int64))


def telling(tree: Tree, links: Links, rivals: np.ndarray | None = None) -> np.ndarray:
    """Whether each rule's confidence is surely above that of every simpler rule with its right side, and of none."""
    from scipy.special import betainc

    if rivals is None:
        rivals = _best_simpler(*_arrays(tree), links.wholes, links.lefts)
    hits, tries = tree.counts[links.wholes], tree.counts[links.lefts]
    # The rules that were found are the lucky ones among all that could have been, so all those count as tests.
    tests = max(float(np.sum(2.0 ** tree.sizes[1:] - 2)), len(tree.names) ** 2, 1)
    return betainc(hits, tries - hits + 1, rivals) < FALSE_RULES / tests


@compiled
def _members(parents: np.ndarray, items: np.ndarray, node: int, into: np.ndarray) -> int:
    """A node's items, last first."""
    size = 0
    while node:
        into[size], node = items[node], parents[node]
        size += 1
    return size


@compiled
def _node(items: np.ndarray, children: np.ndarray, members: np.ndarray, size: int, mask: int) -> int:
    """That of the members whose bits are set. Every subset of a frequent set is in the tree."""
    node = 0
    for at in range(size - 1, -1, -1):
        if mask >> at & 1:
            low, high = children[node], children[node + 1] - 1
            while low < high:
                middle = (low + high) // 2
                if items[middle] < members[at]:
                    low = middle + 1
                else:
                    high = middle
            node = low
    return node


@compiled
def _rules(
    parents: np.ndarray,
    items: np.ndarray,
    counts: np.ndarray,
    children: np.ndarray,
    limits: np.ndarray,
    found: np.ndarray,
) -> int:
    """A right side grows only while the rule holds, since moving an item across cannot raise its confidence."""
    members, masks, nexts, count = np.empty(64, np.int64), np.zeros(64, np.int64), np.zeros(64, np.int64), 0
    for whole in range(1, len(parents)):
        size, depth = _members(parents, items, whole, members), 0
        masks[0] = nexts[0] = 0
        while depth >= 0:
            if nexts[depth] == size or depth == size - 1:
                depth -= 1
                continue
            right = masks[depth] | 1 << nexts[depth]
            nexts[depth] += 1
            left = _node(items, children, members, size, ~right)
            if counts[left] <= limits[whole]:
                found[0, count], found[1, count], found[2, count] = (
                    whole,
                    left,
                    _node(items, children, members, size, right),
                )
                count += 1
                if count == found.shape[1]:
                    return count
                masks[depth + 1], nexts[depth + 1] = right, nexts[depth]
                depth += 1
    return count


@compiled
def _best_simpler(
    parents: np.ndarray,
    items: np.ndarray,
    counts: np.ndarray,
    children: np.ndarray,
    wholes: np.ndarray,
    lefts: np.ndarray,
) -> np.ndarray:
    """The highest confidence with only some of each rule's left side."""
    members, others, best = np.empty(64, np.int64), np.empty(64, np.int64), np.zeros(len(wholes))
    for rule in range(len(wholes)):
        size, left = _members(parents, items, wholes[rule], members), 0
        for other in others[: _members(parents, items, lefts[rule], others)]:
            for at in range(size):
                left |= (members[at] == other) << at
        part = left
        while part:
            part = (part - 1) & left
            both = counts[_node(items, children, members, size, part | ~left)]
            best[rule] = max(best[rule], both / counts[_node(items, children, members, size, part)])
    return best
