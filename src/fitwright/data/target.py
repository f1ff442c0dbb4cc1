"""The column to predict: classes, spelled as the source spells them, or numbers."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property
from math import nan
from typing import Any

import numpy as np
import polars as pl

from fitwright.data.cells import Cells, Distinct, Nested, distinct, is_categorical, sample
from fitwright.data.conventions import Conventions
from fitwright.data.inference import reading_notes
from fitwright.data.levels import group_levels
from fitwright.data.measures import Found, as_numbers
from fitwright.data.new_rows import read_new_rows
from fitwright.data.numbers import PADDED_CODE, parse_number
from fitwright.data.raw import DEFAULTS, RawTable, ReadOptions
from fitwright.data.readers import as_spelled
from fitwright.data.spelling import GAP_MARKERS, NUMBER_GAP_MARKERS, TRUTHS, fold, quote
from fitwright.data.table import Column, Kind, Schema
from fitwright.errors import InputError

_MOST_WHOLE_CLASSES = 10
_FEWEST_REPEATS = 5
_LABEL_TYPES: dict[str, tuple[Any, Callable[[str], Any]]] = {
    "text": (pl.String, str),
    "integer": (pl.Int64, int),
    "float": (pl.Float64, float),
    "boolean": (pl.Boolean, TRUTHS.get),
}


@dataclass(frozen=True)
class TargetColumn:
    """What was decided about the target. The fields go into the model file."""

    name: str
    labels: tuple[str, ...]  # empty for numbers
    column: Column  # how its cells are spelled
    label_type: str = "text"  # a key of _LABEL_TYPES
    separator: str = ""  # between the labels of one cell, if they are tags
    blank_is_first: bool = False  # a column of ticks, in which a blank cell says no

    def index_of(self, text: str) -> int | None:
        """Of the label that the user means by this."""
        index = self._index(text.strip(), ())
        return int(index) if index >= 0 else None

    def spell(self, indices: np.ndarray) -> pl.Series:
        """The labels at these indices, in the type that the training source had."""
        indices = np.asarray(indices)
        if len(indices) == 1:
            return self._series.slice(int(indices[0]), 1)
        return self._series.gather(indices.astype(np.uint32))

    def read(self, raw: RawTable, options: ReadOptions = DEFAULTS) -> np.ndarray:
        """The target of labelled new rows: NaN where blank or unreadable, -1 for a label not in training."""
        cells = raw.columns[raw.find(self.name)]
        if not self.labels:
            values = read_new_rows(Schema((self.column,)), raw, options).table.values[self.name]
            return np.asarray(values, np.float64)
        found = distinct(cells)
        gaps = (*self.column.missing, *options.gaps)
        indices = found.spread([self._index(cell, gaps) for cell in found.cells])
        return np.nan_to_num(indices) if self.blank_is_first else indices

    @cached_property
    def _series(self) -> pl.Series:
        dtype, convert = _LABEL_TYPES.get(self.label_type, _LABEL_TYPES["text"])
        return pl.Series(self.name, list(map(convert, self.labels)), dtype)

    @cached_property
    def _indices(self) -> dict[Any, int]:
        """Each label by its spelling and, where that names only one, by its value as a number or a truth."""
        indices: dict[Any, int] = {}
        for meaning in (_number, _truth):
            meanings = list(map(meaning, self.labels))
            if None not in meanings and len(set(meanings)) == len(meanings):
                indices |= {each: index for index, each in enumerate(meanings)}
        return indices | {_key(label, self.column): index for index, label in enumerate(self.labels)}

    def _index(self, cell: Any, gaps: tuple[str, ...]) -> float:
        if cell is None or isinstance(cell, Nested):
            return nan
        text = as_spelled(cell)
        for meaning in (_key(text, self.column), _number(text), _truth(text)):
            if meaning in self._indices:
                return self._indices[meaning]
        return nan if fold(text) in self._gap_markers or fold(text) in gaps else -1

    @cached_property
    def _gap_markers(self) -> Collection[str]:
        return GAP_MARKERS if None in map(_number, self.labels) else NUMBER_GAP_MARKERS


def _key(text: str, column: Column) -> str:
    return text if column.exact_spelling else fold(text)


def _number(text: str) -> float | None:
    number = parse_number(text)
    return None if number is None else number.value(".")


def _truth(text: str) -> tuple[bool] | None:
    """In a tuple, because as a key True would be the number 1."""
    truth = TRUTHS.get(fold(text))
    return None if truth is None else (truth,)


def read_target(
    raw: RawTable, name: str, options: ReadOptions = DEFAULTS, as_classes: bool | None = None
) -> tuple[TargetColumn, np.ndarray, tuple[str, ...]]:
    """The decisions, float64 values (numbers or indices of labels, NaN where there is none) and notes."""
    name = raw.find(name)
    cells = raw.columns[name]
    column = Column(name, Kind.CATEGORY, options.gaps, exact_spelling=bool(options.exact_spelling))
    if as_classes is None and (kind := options.kinds_in(raw).get(name)):
        as_classes = kind is not Kind.NUMBER
    if as_classes or (as_classes is None and is_categorical(cells)):
        return _read_classes(cells, column)
    found = as_numbers(cells, column, Conventions(raw, options), is_forced=as_classes is False)
    if as_classes is None and found is None:
        _refuse_spoiled_numbers(cells, name)
    if as_classes is None and (found is None or found.values is None or _looks_like_classes(found.values)):
        return _read_classes(cells, column)
    if found is None or found.lost > np.count_nonzero(np.isfinite(found.values if found.values is not None else [])):
        raise InputError(
            f"The target {quote(name)} should hold numbers, but it holds text such as "
            f"{quote(found.example if found else '')}. Predict it as classes, or choose another target."
        )
    values = np.full(raw.rows, nan) if found.values is None else np.asarray(found.values, np.float64)
    return (
        TargetColumn(name, (), replace(found.column, kind=Kind.NUMBER)),
        values,
        tuple(reading_notes([found])),
    )


def _refuse_spoiled_numbers(cells: Cells, name: str) -> None:
    """Measurements with much text among them would otherwise become hundreds of classes."""
    texts = set(map(as_spelled, sample(cells)))
    numbers = {text: number for text in texts if (number := parse_number(text))}
    words = [text for text in texts - numbers.keys() if fold(text) not in NUMBER_GAP_MARKERS]
    if words and sum(bool(number.marks) for number in numbers.values()) > max(20, len(words)):
        raise InputError(
            f"The target {quote(name)} mixes numbers with much text, such as {quote(min(words))}. "
            "Pass --task regression to leave those rows out, or --task multiclass to make each value a class."
        )


def _looks_like_classes(values: np.ndarray) -> bool:
    known = values[values == values]
    if len(np.unique(known[:1000])) > _MOST_WHOLE_CLASSES:
        return False
    seen = np.unique(known)
    is_repeated = len(known) >= _FEWEST_REPEATS * len(seen)
    return len(seen) == 2 or (len(seen) <= _MOST_WHOLE_CLASSES and is_repeated and not (seen % 1).any())


def _read_classes(cells: Cells, column: Column) -> tuple[TargetColumn, np.ndarray, tuple[str, ...]]:
    found = distinct(cells)
    if nested := [cell for cell in found.cells if isinstance(cell, Nested)]:
        raise InputError(
            f"The target {quote(column.name)} holds values of type {nested[0].type_name}. "
            "Give one number or label in each row."
        )
    keys = _class_keys(found, column)
    levels = group_levels(found, keys)
    spelled = {key: as_spelled(cell) for key, cell in levels.commonest.items()}
    numbers = {key: number for key, text in spelled.items() if (number := _number(text)) is not None}
    is_numeric = len(numbers) == len(spelled)
    ordered = sorted(spelled, key=lambda key: (numbers[key] if is_numeric else 0, spelled[key]))
    label_type = _label_type(list(levels.commonest.values()))
    labels = tuple(
        str(float(levels.commonest[key])) if label_type == "float" else _encodable(spelled[key]) for key in ordered
    )
    spellings = {as_spelled(cell).strip() for cell, key in zip(found.cells, keys, strict=True) if key is not None}
    notes = reading_notes([Found(column, has_merged=len(spellings) > len(labels))])
    return (
        TargetColumn(column.name, labels, column, label_type),
        levels.codes(ordered, np.float64),
        tuple(notes),
    )


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _class_keys(found: Distinct, column: Column) -> list[str | None]:
    """For each different cell, what makes it the class that it is; None for a gap."""
    texts = ["" if cell is None else as_spelled(cell) for cell in found.cells]
    words = set(map(fold, texts)) - {"", *column.missing}
    numbers = {word: _number(word) for word in words - NUMBER_GAP_MARKERS}
    is_numeric = len(numbers) > 1 and None not in numbers.values()
    # A marker is a label after all if there would be nothing to tell apart without it.
    markers = NUMBER_GAP_MARKERS if is_numeric else GAP_MARKERS if len(words - GAP_MARKERS) > 1 else {"nan", "#n/a"}
    words -= markers
    # 1 and 1.0 are one class, but the codes 01 and 1 are two, as are numbers too long for a float.
    is_by_value = is_numeric and not any(
        re.match(PADDED_CODE, word) or not re.fullmatch(r"[-+−]?[\d.]{1,15}", word) for word in words
    )
    return [
        None if (word := fold(text)) not in words else repr(numbers[word]) if is_by_value else _key(text, column)
        for text in texts
    ]


def _label_type(cells: list[Any]) -> str:
    types = set(map(type, cells))
    if types == {bool}:
        return "boolean"
    if not types <= {int, float} or any(abs(cell) >= 2**63 for cell in cells if type(cell) is int):
        return "text"
    return "integer" if types == {int} else "float"
