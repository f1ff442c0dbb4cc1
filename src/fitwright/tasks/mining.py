"""From baskets to tables of itemsets and rules."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
import polars as pl

from fitwright.baskets.baskets import Baskets
from fitwright.baskets.itemsets import TooMany, Tree, frequent_itemsets
from fitwright.baskets.rules import MOST_SIZE, Links, most_left, rules_of, telling
from fitwright.baskets.sequences import frequent_sequences
from fitwright.errors import InputError

MOST_RESULTS, MOST_SEQUENCES = 1_000_000, 200_000
TRIAL_BASKETS, TRIAL_COUNT = 5000, 20
ENOUGH_RULES, FEWEST_BASKETS = 200, 5  # for a support that is chosen
LONGEST_SEQUENCE = 4
# Round supports, from the highest.
SUPPORTS = [
    Fraction(digit, 100 * 10**power)
    for power in range(8)
    for digit in (100, 90, 80, 70, 60, 50, 40, 30, 25, 20, 15, 12)
]


@dataclass(frozen=True)
class Mined:
    tree: Tree
    links: Links
    support: Fraction
    confidence: Fraction
    is_ordered: bool
    pruned: int = 0

    @cached_property
    def _names(self) -> pl.Series:
        tree, items, levels = self.tree, pl.Series(self.tree.names, dtype=pl.String), [pl.Series([""])]
        starts = np.searchsorted(tree.sizes, np.arange(tree.sizes[-1] + 2))
        for size in range(1, tree.sizes[-1] + 1):
            nodes = slice(starts[size], starts[size + 1])
            last, before = items.gather(tree.items[nodes]), levels[-1].gather(tree.parents[nodes] - starts[size - 1])
            levels.append(last if size == 1 else before + " > " + last if self.is_ordered else last + " + " + before)
        return pl.concat(levels, rechunk=True)

    def itemsets(self) -> pl.DataFrame:
        """The commonest first."""
        counts = self.tree.counts
        order = 1 + np.argsort(-counts[1:], kind="stable")
        return pl.DataFrame(
            {
                "items": self._names.gather(order),
                "size": self.tree.sizes[order],
                "count": counts[order],
                "support": counts[order] / counts[0],
            }
        )

    def rules(self) -> pl.DataFrame:
        """The highest lift first."""
        counts, total = self.tree.counts, float(self.tree.counts[0])
        lifts = counts[self.links.wholes] * total / (counts[self.links.lefts] * counts[self.links.rights])
        order = np.lexsort((-counts[self.links.wholes], -lifts))
        links = self.links.take(order)
        both, left, right = counts[links.wholes], counts[links.lefts], counts[links.rights]
        columns = {
            "antecedent": self._names.gather(links.lefts),
            "consequent": self._names.gather(links.rights),
            "support": both / total,
            "confidence": both / left,
            "lift": lifts[order],
            "leverage": both / total - left * right / total**2,
            "count": both,
        }
        return pl.DataFrame(columns)


def mine(
    baskets: Baskets, support: Fraction | None, confidence: Fraction, most_size: int | None, prunes: bool
) -> Mined:
    size = min(most_size or (MOST_SIZE if baskets.times is None else LONGEST_SEQUENCE), MOST_SIZE)
    support = support or _workable(baskets, None, confidence, size)
    try:
        if support is None:
            raise TooMany
        # A sample shows in a moment what would take long to find out from all.
        if (trial := _trial(baskets, support)).count < baskets.count / 10:
            _mined(trial, support * Fraction(11, 10), confidence, size)
        found = _mined(baskets, support, confidence, size)
    except TooMany:
        workable = support and _workable(baskets, support, confidence, size)
        fix = (
            f"--support {float(workable):g} would work, or a"
            if workable
            else "Leave out items that nearly every basket has, or give a"
        )
        limit = MOST_RESULTS if baskets.times is None else MOST_SEQUENCES
        raise InputError(f"That would give over {limit:,} results. {fix} smaller --max-size.") from None
    if not prunes:
        return found
    links = found.links
    kept = telling(found.tree, links, _simpler_sequences(found.tree, links) if found.is_ordered else None)
    return Mined(found.tree, links.take(kept), support, confidence, found.is_ordered, int((~kept).sum()))


def _trial(baskets: Baskets, support: Fraction) -> Baskets:
    return baskets.sample(max(TRIAL_BASKETS, math.ceil(TRIAL_COUNT / support)))


def _mined(baskets: Baskets, support: Fraction, confidence: Fraction, size: int, share: float = 1.0) -> Mined:
    """`share` is of the limits."""
    least = max(math.ceil(support * baskets.count), 1)
    if baskets.times is None:
        tree = frequent_itemsets(baskets, least, size, int(share * MOST_RESULTS))
        return Mined(tree, rules_of(tree, confidence, int(share * MOST_RESULTS)), support, confidence, False)
    tree = frequent_sequences(baskets, least, size, int(share * MOST_SEQUENCES))
    singles = np.zeros(len(tree.names), np.int64)
    singles[tree.items[tree.sizes == 1]] = np.flatnonzero(tree.sizes == 1)
    wholes = np.flatnonzero((tree.sizes > 1) & (tree.counts[tree.parents] <= most_left(tree.counts, confidence)))
    return Mined(tree, Links(wholes, tree.parents[wholes], singles[tree.items[wholes]]), support, confidence, True)


def _simpler_sequences(tree: Tree, links: Links) -> np.ndarray:
    """The highest confidence with any one step before the last left out, or with all."""
    paths: list[tuple[int, ...]] = [()]
    for parent, item in zip(tree.parents[1:].tolist(), tree.items[1:].tolist(), strict=True):
        paths.append((*paths[parent], item))
    counts = dict(zip(paths, tree.counts.tolist(), strict=True))

    def best(path: tuple[int, ...]) -> float:
        simpler = [path[-1:], *(path[:at] + path[at + 1 :] for at in range(len(path) - 1))]
        return max(counts[each] / counts[each[:-1]] for each in simpler)

    return np.array([best(paths[node]) for node in links.wholes.tolist()])


def _workable(baskets: Baskets, above: Fraction | None, confidence: Fraction, size: int) -> Fraction | None:
    """The lowest round support `above` another that is well within the limits, or the highest with enough rules."""
    found, rules = None, 0
    for support in SUPPORTS:
        is_thin = support * baskets.count < FEWEST_BASKETS if rules else support * baskets.count <= 1
        if support <= (above or 0) or (found and not above and is_thin):
            break
        try:
            rules = len(_mined(_trial(baskets, support), support, confidence, size, 0.2).links.wholes)
        except TooMany:
            break
        found = support
        if not above and rules >= ENOUGH_RULES:
            break
    return found
