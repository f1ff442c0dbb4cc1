"""Frequent itemsets, size by size, as a tree in which each is its parent with one more item."""

from dataclasses import dataclass

import numpy as np

from fitwright.baskets.baskets import Baskets
from fitwright.compiling import compiled

MOST_BYTES = 1_500_000_000  # of the bits that say which basket has which item


class TooMany(Exception):
    """A threshold gives more results than the limit."""


@dataclass(frozen=True)
class Tree:
    """Node 0 is the empty set. Nodes are in order of size, and a node's children stand together in order of item."""

    parents: np.ndarray
    items: np.ndarray  # indices into `names`
    counts: np.ndarray
    sizes: np.ndarray
    names: list[str]


def frequent_itemsets(baskets: Baskets, least: int, most_size: int, most: int) -> Tree:
    """Those in at least `least` baskets."""
    order, starts = _grouped(baskets.baskets, baskets.count)
    counts = _count_once(baskets.items[order], starts, len(baskets.names))
    # The rarest first, so that the sets which are extended most are in the fewest baskets.
    frequent = sorted(np.flatnonzero(counts >= least).tolist(), key=lambda at: (counts[at], baskets.names[at]))
    if len(frequent) > most:
        raise TooMany
    ranks = np.full(len(counts), -1, np.int32)
    ranks[frequent] = np.arange(len(frequent))
    items, starts = _frequent_only(ranks[baskets.items[order]], starts, len(frequent))
    owners = np.repeat(np.arange(baskets.count, dtype=np.int32), np.diff(starts))
    levels = [(np.zeros(len(frequent), np.int32), np.arange(len(frequent), dtype=np.int32), counts[frequent])]
    sets, bits, places, room = levels[0][1][:, None], np.zeros((0, 0), np.uint64), ranks, most - len(frequent)
    while len(sets) > 1 and len(levels) < most_size:
        found = np.empty((3, room + 1), np.int32)
        if len(levels) == 1:
            by_item, item_starts = _grouped(items, len(frequent))
            count = _pairs(items, starts, owners[by_item], item_starts, least, found)
        else:
            if len(levels) == 2:
                bits, places = _bits(items, owners, np.unique(sets), len(frequent), baskets.count)
            count = _extend(bits, places, sets, levels[-1][0], least, found)
        if (room := room - count) < 0:
            raise TooMany
        levels.append(tuple(found[:, :count].copy()))
        sets = np.column_stack([sets[levels[-1][0]], levels[-1][1]])
    offsets = np.cumsum([0, 1, *(len(each[0]) for each in levels)])
    parents = [np.zeros(1, np.int32), *(each[0] + offset for each, offset in zip(levels, offsets, strict=False))]
    items, counts = (
        np.concatenate([[first], *(each[at] for each in levels)]) for at, first in ((1, -1), (2, baskets.count))
    )
    sizes = np.repeat(np.arange(len(levels) + 1), np.diff(offsets))
    return Tree(
        np.concatenate(parents).astype(np.int64),
        items.astype(np.int64),
        counts.astype(np.int64),
        sizes,
        [baskets.names[at] for at in frequent],
    )


def _bits(
    items: np.ndarray, owners: np.ndarray, wanted: np.ndarray, count: int, baskets: int
) -> tuple[np.ndarray, np.ndarray]:
    """A row of bits for each wanted item, and each item's row."""
    if len(wanted) * baskets / 8 > MOST_BYTES:
        raise TooMany
    places, bits = np.full(count, -1, np.int32), np.zeros((len(wanted), -(-baskets // 64)), np.uint64)
    places[wanted] = np.arange(len(wanted))
    _set_bits(places[items], owners, bits)
    return bits, places


def _grouped(keys: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """An order that brings each key's entries together, and where each key's begin."""
    starts = np.append(0, np.bincount(keys, minlength=count).cumsum())
    return _deal(keys, starts.copy()), starts


@compiled
def _deal(keys: np.ndarray, places: np.ndarray) -> np.ndarray:
    order = np.empty(len(keys), np.int64)
    for at in range(len(keys)):
        order[places[keys[at]]] = at
        places[keys[at]] += 1
    return order


@compiled
def _count_once(items: np.ndarray, starts: np.ndarray, count: int) -> np.ndarray:
    counts, last = np.zeros(count, np.int32), np.zeros(count, np.int64)
    for basket in range(1, len(starts)):
        for at in range(starts[basket - 1], starts[basket]):
            counts[items[at]] += last[items[at]] != basket
            last[items[at]] = basket
    return counts


@compiled
def _frequent_only(items: np.ndarray, starts: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each once in a basket."""
    last, new_starts, kept = np.zeros(count, np.int64), np.zeros(len(starts), np.int64), 0
    for basket in range(1, len(starts)):
        for at in range(starts[basket - 1], starts[basket]):
            item = items[at]
            if item >= 0 and last[item] != basket:
                last[item], items[kept] = basket, item
                kept += 1
        new_starts[basket] = kept
    return items[:kept], new_starts


@compiled
def _pairs(
    items: np.ndarray, starts: np.ndarray, holders: np.ndarray, item_starts: np.ndarray, least: int, found: np.ndarray
) -> int:
    """By going through each item's baskets, which is far quicker than bits where most pairs never meet."""
    together, count = np.zeros(len(item_starts) - 1, np.int32), 0
    for first in range(len(together)):
        for basket in holders[item_starts[first] : item_starts[first + 1]]:
            for at in range(starts[basket], starts[basket + 1]):
                together[items[at]] += items[at] > first
        for second in range(first + 1, len(together)):
            if together[second] >= least:
                found[0, count], found[1, count], found[2, count] = first, second, together[second]
                count += 1
                if count == found.shape[1]:
                    return count
            together[second] = 0
    return count


@compiled
def _set_bits(rows: np.ndarray, owners: np.ndarray, bits: np.ndarray) -> None:
    for at in range(len(rows)):
        if rows[at] >= 0:
            bits[rows[at], owners[at] >> 6] |= np.uint64(1) << np.uint64(owners[at] & 63)


@compiled
def _ones(word: np.uint64) -> np.uint64:
    """The compiler knows this for the processor's own count of bits."""
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return (word * np.uint64(0x0101010101010101)) >> np.uint64(56)


@compiled
def _extend(
    bits: np.ndarray, places: np.ndarray, sets: np.ndarray, parents: np.ndarray, least: int, found: np.ndarray
) -> int:
    """Each set with the last item of each later one that has the same parent."""
    words, last, count = bits.shape[1], sets.shape[1] - 1, 0
    shared, own, where = np.empty(words, np.uint64), np.empty(words, np.uint64), np.empty(words, np.uint32)
    for node in range(len(sets) - 1):
        if parents[node + 1] != parents[node]:
            continue
        if node == 0 or parents[node - 1] != parents[node]:
            for at in range(last):
                line = bits[places[sets[node, at]]]
                for word in range(words):
                    shared[word] = shared[word] & line[word] if at else line[word]
        line, filled = bits[places[sets[node, last]]], 0
        for word in range(words):
            own[filled], where[filled] = shared[word] & line[word], word
            filled += own[filled] != 0
        for other in range(node + 1, len(sets)):
            if parents[other] != parents[node]:
                break
            line, total = bits[places[sets[other, last]]], np.uint64(0)
            for at in range(filled):
                total += _ones(own[at] & line[where[at]])
            if total >= least:
                found[0, count], found[1, count], found[2, count] = node, sets[other, last], total
                count += 1
                if count == found.shape[1]:
                    return count
    return count
