"""A column that names repeated entities, such as patients. Split at random, each would be judged on itself."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl

from fitwright.data.cells import Cells, listed, sample, take
from fitwright.data.raw import RawTable
from fitwright.data.table import Kind, Table
from fitwright.problem.roles import keys_of
from fitwright.problem.screening import named_as_identifier, words_of
from fitwright.problem.target import Target

ENTITIES = "repeated entities"  # as a reason for leaving a column out
FEWEST_ENTITIES = 80
MOST_ROWS_EACH = 40
LEAST_REPEATED = 0.05  # the share of the rows that repeat an earlier value
# Nobody takes people for categories, so fewer of them with more rows each are still entities.
FEWEST_PEOPLE = 30
MOST_ROWS_A_PERSON = 500
LEAST_LIKENESS = 0.5
SAMPLE_ROWS = 20_000
MOST_UNREAD = 30  # dropped, identifier and text columns that are looked at
_PEOPLE = "patient|pat|subject|u?subj|participant|person|individual|customer|cust|client|user|member|student|pupil"
_PEOPLE += "|employee|respondent|speaker|donor|household|account|mrn|pid|e ?mail"
_PERSON = re.compile(rf"({_PEOPLE})( ?(u?u?id|no|nr|num|number|code|key|ref|name|hash|#))?")
_OPAQUE = re.compile(r"[0-9a-f-]{16,}|[^@\s]+@[^@\s]+", re.IGNORECASE)
_SERIAL = re.compile(r"[a-z]{1,4}[-_]?\d{4,}", re.IGNORECASE)
_COORDINATES = {"lat", "latitude", "lon", "lng", "longitude"}
# Places and kinds, which new rows will have too.
_CATEGORY_WORDS = {"zip", "zipcode", "zcta", "postal", "postcode", "post", "plz", "postleitzahl", "cp", "cep", "city"}
_CATEGORY_WORDS |= {"town", "county", "district", "municipality", "region", "state", "country", "area", "tract", "fips"}
_CATEGORY_WORDS |= {"neighborhood", "neighbourhood", "suburb", "location", "zone", "station", "store", "shop", "branch"}
_CATEGORY_WORDS |= {"category", "type", "class", "brand", "model", "occupation", "industry", "diagnosis", "icd"}
_CATEGORY_WORDS |= {"product", "sku"}


@dataclass(frozen=True)
class _Key:
    name: str
    codes: np.ndarray  # from 0 for each different value, in the order of the values if they are numbers; -1 for a gap
    is_number: bool


def entity_column(
    raw: RawTable, table: Table, excluded: Collection[str], target: Target, rows: np.ndarray
) -> str | None:
    """`table` is `raw` as read, and `target` is of its labelled `rows`. A column that was dropped still counts."""
    names = [name for name in raw.names if name not in excluded and not _CATEGORY_WORDS & set(words_of(name))]
    kinds = {column.name: column for column in table.schema.columns}
    keys = [_unread_key(raw, name) for name in [name for name in names if name not in table.values][:MOST_UNREAD]]
    for column in (kinds[name] for name in names if name in table.values):
        if (column.kind is Kind.NUMBER and not column.unit) or column.level_count >= FEWEST_PEOPLE:
            keys.append(_read_key(column.name, table.values[column.name], column.kind is Kind.NUMBER))
    found = [key for key in keys if key and _names_entities(key, raw, table, target, rows)]
    if not found:
        return None
    telling = max(found, key=lambda key: _target_likeness(_neighbours(key.codes[rows]), target)[0])
    # Visits lie within patients: the coarser column keeps both together.
    pairs = _neighbours(telling.codes)
    holders = [key for key in found if np.mean(np.equal(*key.codes[pairs])) > 0.95]
    return min(holders, key=lambda key: key.codes.max()).name


def _is_person(name: str) -> bool:
    return bool(_PERSON.fullmatch(" ".join(words_of(name))))


def _could_repeat(name: str, distinct: int, rows: int) -> bool:
    """Of a sample, which is far quicker to look at than the whole."""
    is_named = _is_person(name) or named_as_identifier(name, True)
    return max(FEWEST_PEOPLE, rows / (MOST_ROWS_A_PERSON if is_named else MOST_ROWS_EACH)) <= distinct < rows


def _sampled(cells: Cells) -> Cells:
    if len(cells) <= SAMPLE_ROWS:
        return cells
    return take(cells, np.sort(np.random.default_rng(0).choice(len(cells), SAMPLE_ROWS, replace=False)))


def _read_key(name: str, values: np.ndarray, is_number: bool) -> _Key | None:
    some = np.asarray(_sampled(values))
    some = some[~np.isnan(some)]
    if (some % 1).any() or not _could_repeat(name, len(np.unique(some)), len(some)):
        return None
    known, codes = ~np.isnan(values), np.full(len(values), -1)
    codes[known] = np.unique(values[known], return_inverse=True)[1]
    return _Key(name, codes, is_number)


def _unread_key(raw: RawTable, name: str) -> _Key | None:
    cells = raw.columns[name]
    if isinstance(cells, pl.Series) and (cells.dtype.is_nested() or cells.dtype.is_temporal()):
        return None
    some = [cell for cell in listed(_sampled(cells)) if isinstance(cell, str | int | float) and cell == cell]
    numbers = [str(cell) for cell in some[:100] if re.fullmatch(r"-?\d+(\.\d+)?", str(cell))]
    if any(float(each) % 1 for each in numbers) or not _could_repeat(name, len(set(some)), len(some)):
        return None
    if len(numbers) == len(some[:100]) and not (_is_person(name) or named_as_identifier(name, True)):
        return None
    keys = keys_of(raw, name)
    return _Key(name, np.where(keys < 0, -1, np.unique(keys.clip(0), return_inverse=True)[1]), False)


def _names_entities(key: _Key, raw: RawTable, table: Table, target: Target, rows: np.ndarray) -> bool:
    sizes = np.bincount(key.codes[key.codes >= 0])
    count, filled = np.count_nonzero(sizes), int(sizes.sum())
    if count > (1 - LEAST_REPEATED) * filled or filled < 0.5 * len(key.codes):
        return False
    if _confines_classes(key.codes[rows], target):
        return False
    rows_each, texts = float(sizes @ sizes) / filled, [str(cell) for cell in sample(raw.columns[key.name])[:50]]
    if _is_person(key.name) or (not key.is_number and all(map(_OPAQUE.fullmatch, texts))):
        return int(count) >= FEWEST_PEOPLE and rows_each <= MOST_ROWS_A_PERSON
    if count < FEWEST_ENTITIES or rows_each > MOST_ROWS_EACH:
        return False
    # Where the target ignores the column, no split is flattered.
    likeness, by_luck = _target_likeness(_neighbours(key.codes[rows]), target)
    if likeness <= by_luck:
        return False
    is_named = words_of(key.name)[-1] != "code" and named_as_identifier(key.name, True)
    return is_named or all(map(_SERIAL.fullmatch, texts)) or _has_traits(key, table)


def _confines_classes(codes: np.ndarray, target: Target) -> bool:
    """As a class's own number does. Kept in one fold, a class could never be judged by a model that knows it."""
    if not target.classes or target.is_several:
        return False
    return len(np.unique(codes * target.classes + target.values)) < 1.5 * target.classes


def _has_traits(key: _Key, table: Table) -> bool:
    """Whether several other columns hardly change among the rows that share a value."""
    pairs, firsts = _neighbours(key.codes), np.unique(key.codes, return_index=True)[1]
    beside = np.stack([firsts[:-1], firsts[1:]])
    others = [each for each in table.schema.columns if each.name != key.name and each.name in table.values][:50]
    traits = []
    for other in others:
        values, is_category = table.values[other.name], bool(other.levels)
        # A measurement makes rows alike as well, but then so do the values next to it.
        anyway = max(_likeness(values, beside, is_category), 0) if key.is_number else 0
        if _likeness(values, pairs, is_category) >= LEAST_LIKENESS + anyway:
            traits.append(other.name)
    is_place = any(_COORDINATES & set(words_of(name)) for name in traits)
    return not is_place and len(traits) >= max(2, len(others) / 4)


def _neighbours(codes: np.ndarray) -> np.ndarray:
    """Pairs of rows that share a value."""
    order = np.argsort(codes, kind="stable")
    pairs = np.stack([order[:-1], order[1:]])
    return pairs[:, (codes[pairs[0]] == codes[pairs[1]]) & (codes[pairs[0]] >= 0)][:, :SAMPLE_ROWS]


def _target_likeness(pairs: np.ndarray, target: Target) -> tuple[float, float]:
    """And the most that luck would give."""
    values = target.values.reshape(len(target), -1)[:, 0]
    return _likeness(values, pairs, target.classes > 0), 3 / np.sqrt(max(pairs.shape[1], 1))


def _likeness(values: np.ndarray, pairs: np.ndarray, is_category: bool) -> float:
    """1 if the rows of each pair agree, and about 0 if they do so no more than any two rows."""
    both = values[pairs]
    both = both[:, ~np.isnan(both).any(axis=0)]
    _, ranks, counts = np.unique(both, return_inverse=True, return_counts=True)
    if len(counts) < 2:
        return 0.0
    ranks = ranks.reshape(both.shape)
    if is_category:
        return 1 - float(np.mean(ranks[0] != ranks[1]) / (1 - ((counts / both.size) ** 2).sum()))
    return 1 - float(np.mean((ranks[0] - ranks[1]) ** 2) / (2 * ranks.var()))
