"""Columns that cannot help on new rows, whatever they do in training."""

import re
from collections.abc import Collection

import numpy as np

from fitwright.data.table import Column, Kind, Table

_WITHOUT_VALUES = {
    Kind.EMPTY: "empty",
    Kind.IDENTIFIER: "identifier",
    Kind.TEXT: "free text",
    Kind.OTHER: "not a single value",
}
_IDENTIFYING_WORDS = {
    "id",
    "uid",
    "uuid",
    "key",
    "index",
    "idx",
    "nr",
    "no",
    "rowid",
    "rownames",
    "serial",
    "ref",
}
_WEAK_LAST_WORDS = {"number", "num", "code", "row", "reference"}
_FEWEST_ROWS = 10


def useless_columns(table: Table, keep: Collection[str]) -> dict[str, str]:
    """The reason for leaving each one out."""
    reasons = {}
    for column in table.schema.columns:
        if column.kind in _WITHOUT_VALUES:
            reasons[column.name] = _WITHOUT_VALUES[column.kind]
        elif column.name not in keep and (reason := _reason(column, table.values[column.name])):
            reasons[column.name] = reason
    return reasons


def _reason(column: Column, values: np.ndarray) -> str | None:
    head = values[:1000]
    if np.isnan(head).all() and np.isnan(values).all():
        return "empty"
    if (head == head[0]).all() and (values == head[0]).all():
        return "constant"
    if column.kind is not Kind.NUMBER or column.unit or not _distinct_wholes(head) or not _distinct_wholes(values):
        return None
    present = values[~np.isnan(values)]
    span, steps = present.max() - present.min() + 1, np.diff(present)
    in_order = (steps > 0).all() or (steps < 0).all()
    # Rows may have been filtered or shuffled since they were numbered.
    if (in_order and span <= 1.5 * len(present)) or (len(present) >= 50 and span <= 1.1 * len(present)):
        return "row number"
    return "identifier" if _named_as_identifier(column.name) else None


def _distinct_wholes(values: np.ndarray) -> bool:
    present = values[~np.isnan(values)]
    if len(present) < max(_FEWEST_ROWS, len(values) / 2) or (present % 1).any():
        return False
    return len(np.unique(present)) >= 0.95 * len(present)


def _named_as_identifier(name: str) -> bool:
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#", name)]
    if not words:
        return False
    # "price_index" and "no_of_rooms" are measures, unlike "index" and "order_no".
    last_identifies = words[-1] in _IDENTIFYING_WORDS | _WEAK_LAST_WORDS | {"#"} and (
        words[-1] != "index" or len(words) == 1
    )
    return last_identifies or words[0] in ("id", "unnamed")
