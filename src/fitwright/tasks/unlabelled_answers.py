"""A batch of new rows as the columns that a model without a target gives them."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl

from fitwright.data.cells import distinct
from fitwright.data.describing import Speller, measure
from fitwright.data.readers import Locale, Trouble, read_level
from fitwright.data.spelling import quote
from fitwright.data.table import Column
from fitwright.machine import usable_cores
from fitwright.tasks.new_data import Batch, with_remarks
from fitwright.unlabelled.detector import DetectorModel
from fitwright.unlabelled.reduction import ReductionModel
from fitwright.unlabelled.segments import SegmentModel

BLOCK_ROWS = 4096
MOST_REASONS, LEAST_SHARE = 3, 0.25  # of the first reason's blame, for another to be named
FAR_OUT = np.log(50)  # the surprise of a cell that is odd in itself


def _in_blocks(work: Callable[[np.ndarray], np.ndarray], values: np.ndarray) -> np.ndarray:
    if len(values) <= BLOCK_ROWS:
        return work(values)
    with ThreadPoolExecutor(usable_cores()) as pool:
        return np.concatenate(list(pool.map(work, np.array_split(values, len(values) // BLOCK_ROWS + 1))))


def _with_notes(columns: list[pl.Series], notes: dict[int, str]) -> pl.DataFrame:
    cells: list[str | None] = [None] * len(columns[0])
    for row, note in notes.items():
        cells[row] = note
    return pl.DataFrame([*columns, pl.Series("notes", cells, pl.String)])


def segments_of(model: SegmentModel, batch: Batch) -> pl.DataFrame:
    def placed(values: np.ndarray) -> np.ndarray:
        return np.column_stack(model.placer.place(model.space.narrow(model.space.standardised(values))))

    leaves, spans = _in_blocks(placed, model.space.encoding.apply(batch.table)).T
    leaves = leaves.astype(np.intp)
    columns = [pl.Series("prediction", model.leaves[leaves] + 1)]
    columns += [pl.Series("subsegment", model.leaf_names).gather(leaves)] * bool(model.leaf_profiles)
    unlike = np.flatnonzero(spans > model.reach[leaves]).tolist() if model.chosen else []
    return _with_notes(columns, with_remarks(batch.notes, ((row, "unlike any segment") for row in unlike)))


def coordinates_of(model: ReductionModel, batch: Batch) -> pl.DataFrame:
    space = model.space
    found = _in_blocks(
        lambda values: model.coordinates(space.narrow(space.standardised(values))), space.encoding.apply(batch.table)
    )
    return _with_notes(
        [pl.Series(*each) for each in zip(model.names, found.T.astype(np.float64), strict=True)], batch.notes
    )


def oddness_of(
    model: DetectorModel, batch: Batch, reasons: int | None = None, shows_cells: bool = True
) -> pl.DataFrame:
    """With a number of `reasons`, every row gets them and each column's blame. Otherwise only flagged rows get any."""
    values = _encoded(model, batch)
    scores = _in_blocks(model.scores, values)
    rows = np.flatnonzero((scores > model.threshold) | (reasons is not None))
    blames = _in_blocks(model.blames, values[rows]) if len(rows) else np.zeros((0, values.shape[1]))
    cells: list[str | None] = [None] * len(scores)
    for row, words in zip(
        rows.tolist(), _reasons(model, batch, values, rows, blames, reasons, shows_cells), strict=True
    ):
        cells[row] = words
    columns = [
        pl.Series("prediction", scores),
        pl.Series("is_anomaly", scores > model.threshold),
        pl.Series("rarity", model.rarity(scores)),
        pl.Series("reasons", cells, pl.String),
    ]
    if reasons is not None:
        columns += [
            pl.Series(f"blame_{name}", each) for name, each in zip(model.source.schema.names, blames.T, strict=True)
        ]
    return _with_notes(columns, batch.notes)


def _encoded(model: DetectorModel, batch: Batch) -> np.ndarray:
    """Reading makes a gap of an unseen level, which here is the very thing to notice."""
    values = model.space.encoding.apply(batch.table)
    for at, column in enumerate(model.source.schema.columns if batch.notes else ()):
        if column.levels and np.isnan(values[:, at]).any():
            found = distinct(batch.raw.columns[batch.raw.find(column.name)])
            is_unseen = [read_level(cell, column, Locale()) is Trouble.UNSEEN for cell in found.cells]
            values[np.array(is_unseen)[found.codes], at] = column.level_count
    return values


def _reasons(
    model: DetectorModel,
    batch: Batch,
    values: np.ndarray,
    rows: np.ndarray,
    blames: np.ndarray,
    most: int | None,
    shows_cells: bool,
) -> list[str | None]:
    columns, speller, told = model.source.schema.columns, Speller(batch.raw), list[str | None]()
    usual = [_usual(model, column, at) for at, column in enumerate(columns)] if len(rows) else []
    is_far = np.column_stack([tail.surprise(values[rows, at]) for at, tail in enumerate(model.tails)]) >= FAR_OUT
    for row, blame, far in zip(rows.tolist(), blames, is_far, strict=True):
        order = np.argsort(-blame, kind="stable")[: MOST_REASONS if most is None else most].tolist()
        parts = []
        for at in (at for at in order if blame[at] > LEAST_SHARE * max(blame.max(), 0)):
            column, cell = columns[at], batch.table.values[columns[at].name][row]
            if np.isnan(values[row, at]):
                parts.append(f"{quote(column.name)} is blank")
                continue
            shown = quote(speller.cell(column.name, row)) if column.levels else measure(column, cell)
            shown = (
                shown
                if shows_cells
                else "unusual"
                if column.levels or not far[at]
                else "high"
                if values[row, at] > np.median(model.tails[at].knots)
                else "low"
            )
            parts.append(f"{quote(column.name)} is {shown} ({usual[at] if far[at] else 'odd beside its other values'})")
        told.append("; ".join(parts) or None)
    return told


def _usual(model: DetectorModel, column: Column, at: int) -> str:
    if not len(model.tails[at].knots):
        return "rare"
    source = model.space.encoding.sources[at]
    ends = (measure(column, each * source.unit + source.origin, 3) for each in model.tails[at].usual())
    return f"usually {' to '.join(dict.fromkeys(ends))}"
