"""A target that holds several tags in each cell, such as "comedy|drama", or a list."""

from collections import Counter
from typing import Any

import numpy as np
import polars as pl

from fitwright.data.cells import Cells, Distinct, distinct, listed, plain, take
from fitwright.data.readers import as_spelled
from fitwright.data.spelling import GAP_MARKERS, fold, quote, tidy
from fitwright.data.table import Column, Kind
from fitwright.data.target import TargetColumn
from fitwright.errors import InputError

MOST_TAGS = 1000
SEPARATORS = "|;,"
_HEAD = 2000


def _holds_lists(cells: Cells) -> bool:
    if isinstance(cells, pl.Series):
        return isinstance(cells.dtype, pl.List | pl.Array)
    return any(isinstance(cell, list | tuple | set | np.ndarray) for cell in cells[:_HEAD])


def tag_texts(cells: Cells, separator: str) -> Distinct:
    def joined(cell: Any) -> Any:
        if not isinstance(cell, list | tuple | set | np.ndarray):
            return cell
        return separator.join(as_spelled(tag) for tag in map(plain, cell) if tag is not None)

    return distinct(list(map(joined, listed(cells))) if _holds_lists(cells) else cells)


def _tags_in(cell: Any, separator: str) -> list[str]:
    text = "" if cell is None else as_spelled(cell).strip()
    is_printed_list = text.startswith("[") and text.endswith("]")
    parts = (text[1:-1] if is_printed_list else text).split(separator if separator.strip() else None)
    tags = (tidy(part).strip("'\"" * is_printed_list) for part in parts)
    return [tag for tag in tags if fold(tag) not in GAP_MARKERS]


def separator_of(cells: Cells, is_stated: bool) -> str | None:
    """None unless the column holds tags. Unasked, that takes a few tags met in many mixtures of varied length."""
    if _holds_lists(cells):
        return SEPARATORS[0]
    head = listed(take(cells, np.arange(min(len(cells), _HEAD))))
    texts = {cell.strip() for cell in head if isinstance(cell, str)}
    for separator in SEPARATORS + " " * is_stated:
        if not any(separator in text for text in texts):
            continue
        mixtures = {frozenset(map(fold, _tags_in(text, separator))) for text in texts} - {frozenset()}
        tags = frozenset().union(*mixtures)
        is_varied = len(set(map(len, mixtures))) > 1 and len(mixtures) >= max(1.5 * len(tags), 6)
        if is_stated or (is_varied and not all(tag.isdigit() for tag in tags)):
            return separator
    return SEPARATORS[0] if is_stated else None


def tag_column(cells: Cells, name: str, separator: str) -> TargetColumn:
    found, spellings = tag_texts(cells, separator), Counter[str]()
    for cell, count in zip(found.cells, found.counts(), strict=True):
        spellings.update(dict.fromkeys(_tags_in(cell, separator), count))
    commonest = {fold(tag): tag for tag, _ in sorted(spellings.items(), key=lambda pair: (pair[1], pair[0]))}
    if not 2 <= len(commonest) <= MOST_TAGS:
        raise InputError(
            f"{quote(name)} holds {len(commonest):,} different tags, and a multilabel target takes 2 to "
            f"{MOST_TAGS:,}. Part the tags of a row with one of {' '.join(SEPARATORS)}."
        )
    return TargetColumn(name, tuple(sorted(commonest.values())), Column(name, Kind.CATEGORY), separator=separator)


def rows_with_other_tags(cells: Cells, target: TargetColumn) -> int:
    found, known = tag_texts(cells, target.separator), set(map(fold, target.labels))
    is_other = [not known.issuperset(map(fold, _tags_in(cell, target.separator))) for cell in found.cells]
    return int(np.dot(is_other, found.counts()))


def read_tags(cells: Cells, target: TargetColumn) -> np.ndarray:
    """0 or 1, shaped (rows, tags). A blank cell has no tag, and a tag that training never had is ignored."""
    found, places = tag_texts(cells, target.separator), {fold(tag): index for index, tag in enumerate(target.labels)}
    marks = np.zeros((len(found.cells), len(places)), np.float32)
    for row, cell in zip(marks, found.cells, strict=True):
        row[[places[tag] for tag in map(fold, _tags_in(cell, target.separator)) if tag in places]] = 1
    return marks[found.codes]
