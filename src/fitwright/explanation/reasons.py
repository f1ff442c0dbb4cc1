"""Which of a row's outputs to explain, and which columns are its top reasons."""

import numpy as np

from fitwright.data.spelling import fold, listing, quote
from fitwright.errors import InputError
from fitwright.model.meaning import Meaning
from fitwright.problem.cases import Answers
from fitwright.problem.target import ONE_CLASS

TOP = 3
TRIFLE = 0.02  # of a row's largest contribution


def output_named(meaning: Meaning, name: object) -> int:
    if meaning.task in ONE_CLASS:
        at = meaning.target.index_of(str(name))
    else:
        at = next((at for at, each in enumerate(meaning.outputs) if fold(each) == fold(str(name))), None)
    if at is None:
        raise InputError(f"--of {quote(name)} is not predicted by this model. Choose {listing(meaning.outputs, 12)}.")
    return at


def usual_outputs(meaning: Meaning, answers: Answers) -> np.ndarray:
    """The positive of two classes, the chosen one of more, the likeliest label, or the first number."""
    if answers.choices is None or meaning.terms.positive is not None:
        return np.full(len(answers.values), meaning.terms.positive or 0)
    return answers.choices if meaning.task in ONE_CLASS else answers.values.argmax(axis=1)


def top_reasons(contributions: np.ndarray, count: int = TOP) -> np.ndarray:
    """For each row, the columns with the largest contributions either way; -1 where none is left."""
    sizes = np.abs(contributions)
    order = np.argsort(-sizes, axis=1, kind="stable")[:, :count]
    is_reason = np.take_along_axis(sizes, order, axis=1) > TRIFLE * sizes.max(axis=1, keepdims=True, initial=0)
    return np.where(is_reason, order, -1)
