"""A store's rows and predictions as tables again."""

import datetime as dt
from collections.abc import Iterator
from itertools import islice

import polars as pl

from fitwright.monitoring.history import ACCEPTED, OPEN, WAITING
from fitwright.operate.folder import Folder
from fitwright.operate.prediction_log import in_form
from fitwright.operate.row_form import MEASURES, Row, RowForm

CHUNK_ROWS = 20_000


def _frame(form: RowForm, rows: list[Row]) -> pl.DataFrame:
    """A column with unreadable cells becomes text, so that they can be seen."""
    columns = [
        pl.Series(name, cells, nan_to_null=True, strict=False) for name, cells in form.table(rows).columns.items()
    ]
    for at, column in enumerate(form.columns):
        if column.kind in MEASURES and any(type(row[at]) is str for row in rows):
            texts = pl.Series([row[at] if type(row[at]) is str else None for row in rows], dtype=pl.String)
            columns[at] = columns[at].cast(pl.String).fill_null(texts)
    return pl.DataFrame(columns)


def labelled_rows(folder: Folder, batch: int | None) -> pl.DataFrame:
    """One batch, or all that are not held or discarded, as last corrected."""
    ledger = folder.ledger
    return _frame(
        folder.form, ledger.rows(states=(OPEN, WAITING, ACCEPTED)).rows if batch is None else ledger.batch_rows(batch)
    )


def logged_predictions(folder: Folder) -> pl.DataFrame:
    frames = list(_logged(folder))
    return pl.concat(frames, how="diagonal_relaxed") if frames else pl.DataFrame(schema={"id": pl.String})


def _logged(folder: Folder) -> Iterator[pl.DataFrame]:
    form, entries = folder.form, folder.log.everything()
    while chunk := list(islice(entries, CHUNK_ROWS)):
        ids, times, asked, answers = zip(*chunk, strict=True)
        moments = [dt.datetime.fromtimestamp(each, dt.UTC) for each in times]
        told = pl.DataFrame({"id": ids, "time": moments, "version": [each.version for each in asked]})
        told = told.hstack(pl.DataFrame(answers, infer_schema_length=None))
        inputs = _frame(form, [[*row, *[None] * len(form.targets)] for row in in_form(form, asked)])[
            :, : len(form.inputs)
        ]
        yield told.hstack(inputs.rename({name: f"input_{name}" for name in inputs.columns if name in told.columns}))
