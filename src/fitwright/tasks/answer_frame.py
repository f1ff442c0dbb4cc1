"""A batch of answers as the columns that `predict` writes."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from fitwright.data.cells import listed
from fitwright.data.spelling import listing
from fitwright.errors import InputError
from fitwright.model.meaning import Meaning
from fitwright.model.model import Model
from fitwright.problem.cases import Answers
from fitwright.problem.target import ONE_CLASS, Task
from fitwright.tasks.new_data import Batch, with_remarks


def check_top(top: object, meaning: Meaning) -> None:
    if top is not None and not (isinstance(top, int) and top > 0):
        raise InputError(f"--top must be a whole number above 0, not {top!r}.")
    if top and not meaning.target.labels:
        raise InputError("--top lists the likeliest classes, and this model predicts numbers. Leave it out.")


def as_frame(model: Model, batch: Batch, answers: Answers, top: int | None) -> pl.DataFrame:
    meaning = model.meaning
    if answers.choices is None:
        columns = list(_numbers(meaning, answers))
    else:
        columns = [*_choices(meaning, answers.choices), *_chances(meaning, answers.values, top)]
    notes = batch.notes
    if model.suspects:
        without, lacking = f"answered without {listing(model.suspects)}", model.lacks_suspects(batch.table)
        notes = with_remarks(notes, ((row, without) for row in np.flatnonzero(lacking).tolist()))
    if model.sides and model.sides.logs and batch.raw.has(name := f"{model.sides.logs[0].prefix}events in all"):
        without_events = [
            row for row, count in enumerate(listed(batch.raw.columns[batch.raw.find(name)])) if count == 0
        ]
        notes = with_remarks(notes, ((row, "no event by the cut-off") for row in without_events))
    cells: list[str | None] = [None] * batch.table.rows
    for row, note in notes.items():
        cells[row] = note
    return pl.DataFrame([*columns, pl.Series("notes", cells, pl.String)])


def _choices(meaning: Meaning, choices: np.ndarray) -> Iterator[pl.Series]:
    target = meaning.target
    if meaning.task in ONE_CLASS:
        yield target.spell(choices).alias("prediction")
    elif target.separator:
        labels = np.array(target.labels)
        yield pl.Series("prediction", [target.separator.join(labels[row]) for row in choices], pl.String)
    else:
        for each, chosen in zip(meaning.targets, choices.T, strict=True):
            yield each.spell(chosen).alias(f"prediction_{each.name}")


def _chances(meaning: Meaning, chances: np.ndarray, top: int | None) -> Iterator[pl.Series]:
    if top is None:
        for label, column in zip(meaning.outputs, chances.T, strict=True):
            yield pl.Series(f"probability_{label}", column)
        return
    for place, column in enumerate(np.argsort(-chances, axis=1, kind="stable")[:, :top].T, 1):
        is_label = meaning.task in ONE_CLASS
        yield (meaning.target.spell(column) if is_label else pl.Series(meaning.outputs).gather(column)).alias(
            f"top_{place}"
        )
        yield pl.Series(f"top_{place}_probability", chances[np.arange(len(chances)), column])


def _numbers(meaning: Meaning, answers: Answers) -> Iterator[pl.Series]:
    values, bounds = answers.values, answers.bounds
    if bounds is None:
        yield pl.Series("prediction", values)
    elif meaning.task is Task.MULTIOUTPUT:
        for at, name in enumerate(meaning.outputs):
            yield from _with_bounds(f"_{name}", values[:, at], bounds[:, at])
    else:
        yield from _with_bounds("", values[:, meaning.centres[0]] if meaning.quantiles else values, bounds)
        for at, quantile in enumerate(meaning.quantiles):
            yield pl.Series(f"quantile_{quantile:.10g}", values[:, at])


def _with_bounds(suffix: str, values: np.ndarray, bounds: np.ndarray) -> Iterator[pl.Series]:
    yield pl.Series(f"prediction{suffix}", values)
    yield pl.Series(f"lower{suffix}", bounds[:, 0])
    yield pl.Series(f"upper{suffix}", bounds[:, 1])
