"""A column that names repeated entities, such as patients. Split at random, each would be judged on itself."""

import re
from collections.abc import Collection

import numpy as np

from fitwright.data.table import Column, Kind, Table
from fitwright.problem.screening import named_as_identifier, words_of
from fitwright.problem.target import Target

ENTITIES = "repeated entities"  # as a reason for leaving a column out
FEWEST_ENTITIES = 100
MOST_ROWS_EACH = 30
LEAST_REPEATED = 0.1  # the share of the rows that repeat an earlier value
# Nobody takes people for categories, so fewer of them with more rows each are still entities.
FEWEST_PEOPLE = 30
MOST_ROWS_A_PERSON = 500
LEAST_LIKENESS = 0.5
SAMPLE_ROWS = 20_000
_PEOPLE = "patient|subject|participant|person|individual|customer|client|user|member|student|pupil|employee|respondent"
_PERSON = re.compile(rf"({_PEOPLE}|donor|household|account|mrn|pid)( ?(id|no|nr|num|number|code|key|ref|name|#))?")
_CATEGORY_WORDS = {"zip", "zipcode", "postal", "postcode", "post", "plz", "city", "town", "county", "district"}
_CATEGORY_WORDS |= {"region", "state", "country", "area", "tract", "fips", "neighborhood", "neighbourhood", "suburb"}
_CATEGORY_WORDS |= {"category", "type", "class", "brand", "model", "occupation", "industry", "diagnosis", "icd"}


def entity_column(table: Table, excluded: Collection[str], target: Target) -> str | None:
    """By its name, or else by rows that share a value being alike both in the target and in most other columns."""
    found = []
    for column in table.schema.columns:
        if column.name in excluded or (codes := _codes(column, table)) is None:
            continue
        sizes = np.bincount(codes[codes >= 0])
        rows_each = float(sizes @ sizes) / sizes.sum()
        if len(sizes) > (1 - LEAST_REPEATED) * sizes.sum():
            continue
        if _PERSON.fullmatch(" ".join(words_of(column.name))):
            is_entity = len(sizes) >= FEWEST_PEOPLE and rows_each <= MOST_ROWS_A_PERSON
        else:
            is_entity = len(sizes) >= FEWEST_ENTITIES and rows_each <= MOST_ROWS_EACH
            is_entity = is_entity and (_is_named(column, codes, target) or _shows_itself(column, codes, table, target))
        if is_entity:
            found.append((len(sizes), column.name))
    # Visits lie within patients: the coarsest column keeps both together.
    return min(found)[1] if found else None


def _codes(column: Column, table: Table) -> np.ndarray | None:
    """A number from 0 for each different value and -1 for a gap, if the column could name entities at all."""
    is_whole = column.kind is Kind.NUMBER and not column.unit
    if not (is_whole or column.level_count >= FEWEST_PEOPLE) or _CATEGORY_WORDS & set(words_of(column.name)):
        return None
    values = table.values[column.name]
    sample = values[:: -(-len(values) // SAMPLE_ROWS)]
    sample = sample[~np.isnan(sample)]
    if not len(sample) or (sample % 1).any() or len(np.unique(sample)) < max(FEWEST_PEOPLE, len(sample) / 500):
        return None
    is_named = _PERSON.fullmatch(" ".join(words_of(column.name))) or named_as_identifier(column.name, True)
    if not is_named and len(np.unique(sample)) < len(sample) / MOST_ROWS_EACH:
        return None
    known = ~np.isnan(values)
    if np.count_nonzero(known) < 0.5 * len(values):
        return None
    codes = np.full(len(values), -1)
    codes[known] = np.unique(values[known], return_inverse=True)[1]
    return codes


def _is_named(column: Column, codes: np.ndarray, target: Target) -> bool:
    """A "code" may as well be a category's. Where the target ignores the column, no split is flattered."""
    if words_of(column.name)[-1] == "code" or not named_as_identifier(column.name, True):
        return False
    return _target_follows(_neighbours(codes), target)


def _shows_itself(column: Column, codes: np.ndarray, table: Table, target: Target) -> bool:
    pairs = _neighbours(codes)
    if not _target_follows(pairs, target):
        return False
    # A measurement makes rows alike as well, but then so do the values next to it.
    if column.kind is Kind.NUMBER:
        order = np.unique(codes, return_index=True)[1]
        if _target_follows(np.stack([order[:-1], order[1:]]), target):
            return False
    others = [other for other in table.schema.columns if other.name != column.name and other.name in table.values]
    alike = [_likeness(table.values[other.name], pairs, bool(other.levels)) >= LEAST_LIKENESS for other in others[:50]]
    return sum(alike) >= max(2, len(alike) / 2)


def _neighbours(codes: np.ndarray) -> np.ndarray:
    """Pairs of rows that share a value."""
    order = np.argsort(codes, kind="stable")
    pairs = np.stack([order[:-1], order[1:]])
    return pairs[:, (codes[pairs[0]] == codes[pairs[1]]) & (codes[pairs[0]] >= 0)][:, :SAMPLE_ROWS]


def _target_follows(pairs: np.ndarray, target: Target) -> bool:
    values = target.values.reshape(len(target), -1)[:, 0]
    return _likeness(values, pairs, target.classes > 0) > 3 / np.sqrt(pairs.shape[1])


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
