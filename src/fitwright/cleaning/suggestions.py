"""Spellings in a column of categories that probably mean the same. They are only ever suggested."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from fitwright.cleaning.notation import merge_flag
from fitwright.data.cells import Cells, distinct, plain, take
from fitwright.data.raw import RawTable
from fitwright.data.readers import as_spelled
from fitwright.data.spelling import DIGEST_PREFIX, fold, listing, quote
from fitwright.data.table import Column, Table

# Looking is unasked for, so its cost is bounded whatever the size of the table.
_MOST_ROWS = 10_000
_MOST_COLUMNS = 60
_MOST_LEVELS = 200  # among more, such as towns, true neighbours outnumber slips
_MOST_LEVELS_IN_ALL = 1500
_MOST_NOTES = 5
_LONGEST = 40

_RARITY = 10  # a slip is at least this many times rarer than the spelling that was meant
_SLIP_SHARE = 0.02
_SHORTEST_WORD = 5
_LIKELY_SAME = {
    "usa": "us", "unitedstates": "us", "unitedstatesofamerica": "us", "unitedkingdom": "uk",
    "yes": "y", "no": "n", "male": "m", "female": "f",
}  # fmt: skip
# A sign beside a digit or at an end tells values apart: 1.5 and 15, A- and A.
_PUNCTUATION = re.compile(r"(?<=[^\W\d_])(?:[-_.'’ ]+(?=[^\W\d_])|\.$)")
_ACCENTS = re.compile("[\u0300-\u036f]")


class Suggestion(NamedTuple):
    column: str
    kept: str
    others: tuple[str, ...]


def likely_merges(
    raw: RawTable, table: Table, names: Iterable[str], targets: Collection[str] = ()
) -> Iterator[Suggestion]:
    """`names` are columns of the table, and `targets` are not."""
    for name, counts in _counted(raw, table, set(names), targets):
        looked_at = {spelling: count for spelling, count in counts.items() if _is_word(spelling)}
        yield from (Suggestion(name, group[0], tuple(group[1:])) for group in _groups(looked_at))


def _counted(
    raw: RawTable, table: Table, wanted: set[str], targets: Collection[str]
) -> Iterator[tuple[str, dict[str, int]]]:
    for name in targets if len(targets) == 1 else ():
        yield name, _labels(raw.columns[name])
    columns = [each for each in table.schema.columns if 1 < each.level_count <= _MOST_LEVELS and each.name in wanted]
    allowance = _MOST_LEVELS_IN_ALL
    for column in columns[:_MOST_COLUMNS]:
        if column.level_count <= allowance:
            allowance -= column.level_count
            yield column.name, _spellings(column, table.values[column.name], raw.columns[column.name])


def suggestion_notes(suggestions: list[Suggestion]) -> list[str]:
    shown = suggestions if len(suggestions) <= _MOST_NOTES else suggestions[: _MOST_NOTES - 1]
    notes = [
        f"In {quote(column)}, {listing(others)} may mean {quote(kept)}. If so, pass {merge_flag(column, kept, others)}"
        for column, kept, others in shown
    ]
    more = len(suggestions) - len(shown)
    return notes + [f"fitwright init lists these likely merges and {more:,} more."] * (more > 0)


def _spellings(column: Column, codes: np.ndarray, cells: Cells) -> dict[str, int]:
    """The count of each level, commonest first. One that is stored as a digest is spelled from a row."""
    stride = -(-len(codes) // _MOST_ROWS)
    sample = np.fmin(codes[::stride], column.level_count).astype(np.intp)
    counts = np.bincount(sample, minlength=column.level_count + 1).tolist()
    rows = np.zeros(column.level_count + 1, np.intp)
    rows[sample] = np.arange(0, len(codes), stride)
    spellings = {}
    for level, count, row in zip(column.levels, counts, rows.tolist(), strict=False):
        if level.startswith(DIGEST_PREFIX):
            level = as_spelled(plain(cells[row])).strip() if count else ""
        spellings[level] = count
    return spellings


def _labels(cells: Cells) -> dict[str, int]:
    """The same of a target, if it has few values."""
    found = distinct(take(cells, np.arange(0, len(cells), -(-len(cells) // _MOST_ROWS))))
    if len(found.cells) > _MOST_LEVELS:
        return {}
    ranked = sorted(zip(found.cells, found.counts(), strict=True), key=lambda pair: -pair[1])
    return {cell: count for cell, count in ranked if isinstance(cell, str) and cell == cell.strip()}


def _is_word(spelling: str) -> bool:
    return 0 < len(spelling) <= _LONGEST and spelling.isprintable() and "@" not in spelling


def _groups(counts: dict[str, int]) -> list[list[str]]:
    groups: dict[str, list[str]] = {}
    for spelling in counts:
        groups.setdefault(_bare(spelling), []).append(spelling)
    # Under --exact-spelling, the user has said that case and spaces tell levels apart.
    heads = {group[0]: group if len(set(map(fold, group))) > 1 else group[:1] for group in groups.values()}
    for slip, meant in _slips({head: sum(map(counts.__getitem__, group)) for head, group in heads.items()}):
        heads[meant] += heads.pop(slip)
    return [group for group in heads.values() if len(group) > 1]


def _bare(spelling: str) -> str:
    key = fold(spelling)
    if not key.isascii() and len(key) >= _SHORTEST_WORD:  # in a short word, an accent is often the difference
        key = _ACCENTS.sub("", unicodedata.normalize("NFD", key))
    key = key if key.isalnum() else _PUNCTUATION.sub("", key)
    return _LIKELY_SAME.get(key, key)


def _slips(counts: dict[str, int]) -> list[tuple[str, str]]:
    """Each rare spelling that is one slip from exactly one common spelling."""
    rarest = max(2, _SLIP_SHARE * sum(counts.values()))
    if len(counts) > 3 and len(set(map(len, counts))) == 1:  # codes
        return []
    by_initial: dict[str, list[str]] = {}  # the first letter is seldom mistyped
    for spelling in counts:
        by_initial.setdefault(spelling[0].lower(), []).append(spelling)
    slips = []
    for spellings in by_initial.values():
        common = [each for each in spellings if counts[each] >= _RARITY][:20]
        for rare in (each for each in spellings if counts[each] <= rarest):
            meant = [each for each in common if counts[each] >= _RARITY * counts[rare] and _is_slip(rare, each)]
            if len(meant) == 1:
                slips.append((rare, meant[0]))
        # Where common values are as close as that, so may rare ones be.
        if slips and any(_is_slip(first, second) for first, second in combinations(common, 2)):
            return []
    return slips


def _shared(first: str, second: str) -> int:
    """The length of the start that they have in common."""
    shortest = min(len(first), len(second))
    return next((index for index in range(shortest) if first[index] != second[index]), shortest)


def _is_slip(typed: str, meant: str) -> bool:
    """Whether one letter of a long word was added, lost, changed or swapped with the next."""
    if abs(len(typed) - len(meant)) > 1:
        return False
    first, second = typed.lower(), meant.lower()
    if first[1:2] != second[1:2] and first[-1] != second[-1]:
        return False
    start = _shared(first, second)
    end = _shared(first[start:][::-1], second[start:][::-1])
    added, lost = first[start : len(first) - end], second[start : len(second) - end]
    is_swap = len(added) == 2 and added == lost[::-1]
    if not (is_swap or (len(added) <= 1 and len(lost) <= 1)) or not (added + lost).isalpha():
        return False
    before, after = re.split(r"[\W_]", first[:start])[-1], re.split(r"[\W_]", first[len(first) - end :])[0]
    word = before + max(added, lost, key=len) + after
    if not before or not word.isalpha() or len(word) < _SHORTEST_WORD - is_swap or max(word) >= "\u3040":
        return False
    # A last letter often marks a variant: typeA and typeB, Latino and Latina, GradeI and GradeII.
    longer = max(typed, meant, key=len)
    return bool(after) or is_swap or not ((added and lost) or longer[start : start + 1].isupper())
