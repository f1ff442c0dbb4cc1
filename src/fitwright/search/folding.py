"""The folds that suit a table, its time limit, and what the user asked for."""

from dataclasses import replace

import numpy as np

from fitwright.errors import InputError
from fitwright.problem.folds import Folding
from fitwright.problem.target import Target
from fitwright.problem.validation import MOST_FOLDS, Method, Validation

MOST_JUDGED_CELLS = 2e6  # of each trial's held-out scores, which bounds the memory and time of blending
USUAL_FOLDS, USUAL_REPEATS, USUAL_DRAWS = 5, 3, 20
FEW_ROWS_A_CLASS = 20  # then the served model must not lack any of them
FEW_GROUPS = 100  # then each of them is needed to judge


def choose_folding(
    rows: int, columns: int, outputs: int, seconds: float, threads: int, memory: float, seed: int, most_parts: int = 8
) -> Folding:
    """Many folds where they are cheap. Otherwise few models, each of which sees nearly all the rows."""
    cells = rows * (10 + columns) * (1 + outputs / 6)
    affordable = seconds * threads * 4e4 / cells
    in_time = max(seconds * 2e6 / (10 + columns) / (1 + min(outputs, 100) / 3), 10 * outputs)
    most_rows = max(int(min(in_time, memory / (24 * (columns + outputs)))), 2000)
    if rows * outputs <= MOST_JUDGED_CELLS and (rows <= 5000 or affordable >= 8):
        parts = min(most_parts if affordable >= 64 else 8 if affordable >= 5 or rows < 1000 else 5, rows)
        return Folding(parts, parts, most_rows, seed)
    parts = int(np.clip(rows / 2000, 8, max(20, rows / 30_000)))
    trained = max(int(affordable), min(threads, 8), 2)
    trained = min(trained - trained % min(threads, trained), 8)
    parts = max(parts, int(np.ceil(trained * rows * outputs / MOST_JUDGED_CELLS)))
    return Folding(parts, trained, most_rows, seed, refits=rows < FEW_ROWS_A_CLASS * outputs)


def as_stated(usual: Folding, validation: Validation, target: Target, gap: float) -> Folding:
    """`target` is of the rows that the search may use."""
    units = len(target.leaders()[0]) if target.groups is not None else len(target)
    method, folds, noun = validation.method, validation.folds, "rows" if target.groups is None else "groups"
    if units < max(folds or 2, 2):
        raise InputError(
            f"{folds or 2} folds need as many {noun}, and the search has {units:,}. Give more {noun}"
            + (", or fewer --folds." if folds else ", or hold fewer out.")
        )
    parts = min(folds or USUAL_FOLDS, units)
    if method is Method.HOLDOUT:
        return replace(usual, parts=parts, trained=1, method=method, gap=gap, refits=True)
    if target.times is not None:
        parts = folds or (5 if usual.trained >= 8 else 3)
        return replace(usual, parts=parts, trained=parts, method=Method.FORWARD, gap=gap, refits=True)
    if method is Method.LEAVE_ONE_OUT:  # past the limit, only a closed form can do it
        return Folding(units, units * (units <= MOST_FOLDS), len(target), usual.seed, method, refits=True)
    if method is Method.BOOTSTRAP:
        return replace(usual, parts=1, trained=1, method=method, repeats=validation.repeats or USUAL_DRAWS)
    if method or folds or validation.repeats or (target.groups is not None and units < FEW_GROUPS):
        repeats = validation.repeats or (USUAL_REPEATS if method is Method.REPEATED else 1)
        method = Method.STRATIFIED if method is Method.STRATIFIED else Method.KFOLD
        return replace(usual, parts=parts, trained=parts, method=method, repeats=repeats)
    return replace(usual, parts=min(usual.parts, units))
