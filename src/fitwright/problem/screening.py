"""Columns that cannot help on new rows, whatever they do in training."""

import re
from collections.abc import Collection

import numpy as np

from fitwright.data.table import Column, Kind, Table

COPY, IDENTIFIER, ROW_NUMBER, FREE_TEXT = "copy of the target", "identifier", "row number", "free text"
_WITHOUT_VALUES = {
    Kind.EMPTY: "empty",
    Kind.IDENTIFIER: IDENTIFIER,
    Kind.TEXT: FREE_TEXT,
    Kind.OTHER: "not a single value",
}
_SURE_WORDS = {"id", "uid", "uuid", "rowid", "rownames", "unnamed", "ssn"}
_LIKELY_LAST_WORDS = {"#", "key", "idx", "nr", "no", "num", "number", "serial", "ref", "reference", "code", "row"}
_LIKELY_LAST_WORDS |= {"phone", "telephone", "mobile"}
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
    if column.kind is not Kind.NUMBER or column.unit or _distinct_share(head) < 0.3:
        return None
    distinct, present = _distinct_share(values), values[~np.isnan(values)]
    if distinct >= 0.95 and _counts_rows(present):
        return ROW_NUMBER
    return IDENTIFIER if distinct >= 0.5 and named_as_identifier(column.name, distinct >= 0.9) else None


def _distinct_share(values: np.ndarray) -> float:
    """Of a well-filled column of whole numbers; 0 for any other."""
    present = values[~np.isnan(values)]
    if len(present) < max(_FEWEST_ROWS, len(values) / 2) or (present % 1).any():
        return 0.0
    return float(np.count_nonzero(np.diff(np.sort(present))) + 1) / len(present)


def _counts_rows(values: np.ndarray) -> bool:
    """Rows may have been filtered or shuffled since they were numbered. Years and short runs are measures."""
    low, high, steps = values.min(), values.max(), np.diff(values)
    if 1700 <= low <= high <= 2100 or (len(values) < 50 and low not in (0, 1)):
        return False
    in_order = (steps > 0).all() or (steps < 0).all()
    return bool(high - low + 1 <= len(values) * (1.5 if in_order else 1.1 if len(values) >= 50 else 0))


def words_of(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#", name)] or [""]


def named_as_identifier(name: str, is_distinct: bool) -> bool:
    """ "price_index", "no_of_rooms" and "paid" are measures, unlike "index", "order_no" and "userid"."""
    words = words_of(name)
    if words[0] in _SURE_WORDS or words[-1] in _SURE_WORDS or words == ["index"]:
        return True
    ends_in_id = words[-1].endswith("id") and not re.search(r"(pa|val|liqu|flu|sol|ac|gr|lip|b|hum)id$", words[-1])
    return is_distinct and (ends_in_id or words[-1] in _LIKELY_LAST_WORDS)
