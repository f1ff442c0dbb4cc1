"""The user's monotone columns, as a direction for each column of the encoded table."""

import numpy as np

from fitwright.data.raw import RawTable
from fitwright.data.spelling import quote
from fitwright.data.table import Kind, Table
from fitwright.errors import InputError
from fitwright.model.meaning import Meaning
from fitwright.problem.problem import DIRECTIONS
from fitwright.problem.target import Target


def directions_of(
    stated: dict[str, str], table: Table, meaning: Meaning, target: Target
) -> tuple[dict[str, int], list[str]]:
    """For each column, whether the score must rise (1) or fall (-1) with it; and notes."""
    if not stated:
        return {}, []
    if target.classes > 2 or len(meaning.targets) > 1 or meaning.target.separator:
        raise InputError(f"--monotone needs one number or two classes to move, and this task is {meaning.task}.")
    names = RawTable("the columns that the model learns from", dict.fromkeys(table.schema.names, ()), 0)  # type: ignore[arg-type]
    positive, directions, notes = meaning.terms.positive, {}, []
    turn = -1 if positive == 0 else 1  # the score is for the second class
    what = quote(meaning.target.name) if positive is None else f"the probability of {quote(meaning.outputs[positive])}"
    for given, word in stated.items():
        if (name := names.match(given)) is None:
            raise InputError(
                f"--monotone names {quote(given)}, which the model does not learn from. {names.suggestion(given)}"
            )
        if (column := table.schema.select([name]).columns[0]).kind is not Kind.NUMBER:
            raise InputError(
                f"--monotone needs numbers, and {quote(name)} is {column.describe()}. Order it with --ordinal."
            )
        direction = DIRECTIONS[word] or turn * _trend(table.values[name], target.columns()[:, 0])
        directions[name] = direction * turn
        notes.append(f"As {quote(name)} rises, {what} never {'falls' if direction > 0 else 'rises'}.")
    return directions, notes


def _trend(values: np.ndarray, answers: np.ndarray) -> int:
    known = ~np.isnan(values)
    ranks = np.unique(values[known], return_inverse=True)[1]
    return 1 if (ranks - ranks.mean()) @ answers[known] >= 0 else -1
