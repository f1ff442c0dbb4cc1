"""Making the portrait of some rows, and of a model's answers for them."""

from dataclasses import replace

import numpy as np

from fitwright.data.table import Column, Kind
from fitwright.diagnosis.bins import Bins
from fitwright.explanation.sample import some_rows
from fitwright.model.meaning import Meaning
from fitwright.model.portrait import Histogram, Portrait
from fitwright.monitoring.joint import ties_of
from fitwright.monitoring.misses import usual_misses
from fitwright.problem.cases import Answers, Cases
from fitwright.problem.target import ONE_CLASS

MOST_CELLS, FEWEST_ROWS, MOST_ROWS = 600_000, 1000, 30_000
MOST_ANSWERS = 5000
MOST_STRETCHES, ROWS_A_STRETCH = 40, 10
MOST_LEVELS = 2000
MOST_OUTPUTS = 10


def portrait_of(
    columns: tuple[Column, ...],
    cells: np.ndarray,
    groups: np.ndarray | None,
    meaning: Meaning,
    answers: Answers,
    cases: Cases | None,
    whole: int,
) -> Portrait:
    """`cases` go with the answers, which must then be held-out ones. The cells are of some of `whole` rows."""
    rows = some_rows(len(cells), np.clip(MOST_CELLS // max(len(columns), 1), FEWEST_ROWS, MOST_ROWS))
    cells, groups = np.asfortranarray(cells[rows]), None if groups is None else groups[rows]
    histograms = tuple(_histogram(*each, groups, whole) for each in zip(columns, cells.T, strict=True))
    of_answers = tuple(
        _histogram(*each, cases.groups if cases else None, whole) for each in answer_columns(meaning, answers)
    )
    misses = None if cases is None else usual_misses(meaning, cases, answers)
    return Portrait(
        len(cells), histograms, ties_of(histograms, cells), of_answers, moments_of(meaning, answers), misses
    )


def moments_of(meaning: Meaning, answers: Answers) -> np.ndarray:
    values = np.clip(meaning.central(answers), -1e150, 1e150)
    return np.array([values.mean(axis=0), values.std(axis=0)], np.float64)


def answer_columns(meaning: Meaning, answers: Answers) -> list[tuple[Column, np.ndarray]]:
    """Answers as columns that can drift: the likeliest of many classes, or else each probability or number."""
    if meaning.task in ONE_CLASS and meaning.terms.positive is None:
        return [(Column("likeliest class", Kind.CATEGORY, levels=meaning.outputs), answers.values.argmax(axis=1) + 0.0)]
    values = meaning.central(answers)
    shown = range(len(meaning.outputs))[:MOST_OUTPUTS] if meaning.terms.positive is None else [meaning.terms.positive]
    what = "probability of" if meaning.target.labels else "predicted"
    return [(Column(f"{what} {meaning.outputs[at]}", Kind.NUMBER), values[:, at]) for at in shown]


def _histogram(column: Column, values: np.ndarray, groups: np.ndarray | None, whole: int) -> Histogram:
    cuts = np.zeros(0) if column.levels else _cuts(column, values)
    empty = Histogram(cuts, np.zeros(1 + (min(column.level_count, MOST_LEVELS) or len(cuts) + 1), np.int64))
    codes = empty.codes(values)
    counts = np.bincount(codes, minlength=len(empty.counts)).astype(np.int64)
    # A sample has only part of each group, and new rows may have all of it.
    clumping = 1.0 if groups is None else 1 + (_clumping(codes, groups) - 1) * max(whole / len(codes), 1)
    return replace(empty, counts=counts, clumping=clumping)


def _cuts(column: Column, values: np.ndarray) -> np.ndarray:
    """Halfway between values, so that none is a cell and rounding moves no row. Two more bound the range."""
    bins = Bins.of(column, values, int(np.clip(len(values) // ROWS_A_STRETCH, 2, MOST_STRETCHES)))
    known = [each for each in (column.low, column.high, *bins.starts[:1], *bins.ends[-1:]) if each is not None] or [0.0]
    low, high = min(known), max(known)
    slack = (high / 2 - low / 2) * 1e-5 or abs(high) * 1e-6 or 1e-6
    return np.array([low - slack, *(bins.starts[1:] / 2 + bins.ends[:-1] / 2), high + slack], np.float64)


def _clumping(codes: np.ndarray, groups: np.ndarray) -> float:
    """How much more the groups' sums vary than those of independent rows would."""
    centred = codes - codes.mean()
    sums = np.bincount(np.unique(groups, return_inverse=True)[1], centred)
    return max(float(sums @ sums / (centred @ centred)), 1.0) if centred.any() else 1.0
