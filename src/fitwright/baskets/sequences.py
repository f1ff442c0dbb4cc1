"""Ordered patterns: one item, and at a later time another. Each basket is then a customer's whole history."""

import numpy as np

from fitwright.baskets.baskets import Baskets
from fitwright.baskets.itemsets import TooMany, Tree
from fitwright.compiling import compiled


def frequent_sequences(baskets: Baskets, least: int, most_size: int, most: int) -> Tree:
    """PrefixSpan. A pattern is kept with where, in each history that has it, the rest of that history begins."""
    assert baskets.times is not None
    order = np.lexsort((baskets.times, baskets.baskets))
    owners, items, times = baskets.baskets[order], baskets.items[order], baskets.times[order]
    is_last = np.append(np.diff(owners) != 0, True)
    moments, stops = np.flatnonzero(is_last | np.append(np.diff(times) != 0, True)) + 1, np.flatnonzero(is_last) + 1
    later = moments[np.searchsorted(moments, np.arange(len(items)), "right")]
    nodes, waiting = [(0, -1, baskets.count, 0)], [(0, np.append(0, stops[:-1]), stops)]
    while waiting:
        node, begins, ends = waiting.pop()
        counts, firsts = _firsts(items, begins, ends, len(baskets.names), least, nodes[node][3] + 1 < most_size)
        starts = np.append(0, (counts * (counts >= least)).cumsum())
        for item in np.flatnonzero(counts >= least).tolist():
            nodes.append((node, item, counts[item], nodes[node][3] + 1))
            if len(places := firsts[starts[item] : starts[item + 1]]):
                waiting.append((len(nodes) - 1, later[places], stops[np.searchsorted(stops, places, "right")]))
        if len(nodes) > most:
            raise TooMany
    parents, last_items, counts, sizes = np.array(nodes, np.int64).T
    order = np.argsort(sizes, kind="stable")
    return Tree(np.argsort(order)[parents[order]], last_items[order], counts[order], sizes[order], baskets.names)


@compiled
def _firsts(
    items: np.ndarray, begins: np.ndarray, ends: np.ndarray, count: int, least: int, is_wanted: bool
) -> tuple[np.ndarray, np.ndarray]:
    """How many stretches have each item; and, item by item, where a frequent one first comes in each."""
    counts, last = np.zeros(count, np.int64), np.zeros(count, np.int64)
    for stretch in range(len(begins)):
        for at in range(begins[stretch], ends[stretch]):
            counts[items[at]] += last[items[at]] != stretch + 1
            last[items[at]] = stretch + 1
    places, total = np.zeros(count, np.int64), 0
    for item in range(count):
        places[item], last[item] = total, 0
        total += counts[item] * (counts[item] >= least)
    firsts = np.empty(total * is_wanted, np.int64)
    for stretch in range(len(begins) * is_wanted):
        for at in range(begins[stretch], ends[stretch]):
            item = items[at]
            if counts[item] >= least and last[item] != stretch + 1:
                firsts[places[item]], last[item] = at, stretch + 1
                places[item] += 1
    return counts, firsts
