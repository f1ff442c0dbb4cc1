"""The rows that an export is checked on: made-up ones that reach every corner, and the user's own."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fitwright.data.cells import Cells, distinct, times_of
from fitwright.data.raw import RawTable, ReadOptions
from fitwright.data.readers import Locale, as_spelled, read_level
from fitwright.data.sources import read_raw
from fitwright.data.table import Column, Kind
from fitwright.model.model import Model
from fitwright.tasks.explaining import read_cells

MADE_UP_ROWS, OWN_ROWS = 500, 1500
GAPS, BEYOND = 0.03, 0.2
UNSEEN = "a category that was never seen"

Spellings = dict[str, dict[str, int]]  # by column, the code of each text


def spellings_and_cells(model: Model, data: Any, options: ReadOptions) -> tuple[Spellings, np.ndarray]:
    raw = None if data is None else read_raw(data, options, model.schema.names)
    cells = [_made_up(model), *([read_cells(model, raw, options, OWN_ROWS)] if raw else [])]
    return {column.name: _spellings(column, raw) for column in model.schema.columns if column.levels}, np.concatenate(
        cells
    )


def _spellings(column: Column, raw: RawTable | None) -> dict[str, int]:
    found = raw and raw.match(column.name)
    seen = (
        [as_spelled(cell) for cell in distinct(raw.columns[found]).cells if cell is not None] if raw and found else []
    )
    texts = [*column.clear_levels, *(other for other, _ in column.aliases), *seen]
    texts += [change(text) for text in column.clear_levels for change in (str.lower, str.upper, str.title)]
    codes = {text: read_level(text, column, Locale()) for text in texts if text.isprintable()}
    return {text: int(code) for text, code in codes.items() if isinstance(code, float) and code == code}


def _made_up(model: Model) -> np.ndarray:
    """Half are mixtures of the typical rows, and half are spread over each column's range and a little beyond."""
    random, cells = np.random.default_rng(0), np.empty((MADE_UP_ROWS, len(model.schema.columns)))
    for at, column in enumerate(model.schema.columns):
        shares = random.uniform(-BEYOND, 1 + BEYOND, MADE_UP_ROWS)
        values: np.ndarray = (column.low or 0) * (1 - shares) + (column.high or 0) * shares
        if column.levels:
            values = random.permutation(max(column.level_count, MADE_UP_ROWS))[:MADE_UP_ROWS] % column.level_count + 0.0
        elif column.kind is Kind.TIME:
            values = np.round(values) if column.has_date else np.round(values) % 86400
        if model.reference is not None:
            values[::2] = random.choice(model.reference[:, at], len(values[::2]))
        cells[:, at] = np.where(
            random.random(MADE_UP_ROWS) < GAPS, np.nan, np.round(values) if column.whole else values
        )
    return cells


def as_inputs(model: Model, cells: np.ndarray, spellings: Spellings) -> dict[str, np.ndarray]:
    """A number or the seconds of a time, or the text of a category. Every second gap in one is an unseen text."""
    inputs = {}
    for column, values in zip(model.schema.columns, cells.T, strict=True):
        if column.levels:
            texts = {code: text for text, code in reversed(spellings[column.name].items())}
            gaps = ("", UNSEEN)
            values = np.array([texts.get(code, gaps[row % 2]) for row, code in enumerate(values.tolist())], object)
        inputs[column.name] = np.ascontiguousarray(np.round(values, 6) if column.kind is Kind.TIME else values)
    return inputs


def as_table(model: Model, inputs: Mapping[str, np.ndarray]) -> dict[str, Cells]:
    """The same rows as `predict` takes them."""
    return {
        column.name: times_of(inputs[column.name], column.has_date) if column.kind is Kind.TIME else inputs[column.name]
        for column in model.schema.columns
    }
