"""How wrong an answer is, on a scale from 0 to 1, so that no single row can sway a batch."""

import numpy as np

from fitwright.model.meaning import Meaning
from fitwright.model.portrait import Misses
from fitwright.problem.cases import Answers, Cases
from fitwright.problem.target import NUMBERS, ONE_CLASS

WORST_ERROR = 3  # in mean deviations of the target
STRETCHES = 100


def truths_of(meaning: Meaning, cases: Cases) -> np.ndarray:
    """Shaped like `Meaning.central`. A class that the model lacks is 0 in every column."""
    if meaning.task in ONE_CLASS:
        return (cases.truth[:, None] == np.arange(len(meaning.outputs))).astype(np.float64)
    return cases.truth.reshape(len(cases), -1).astype(np.float64)


def row_misses(meaning: Meaning, cases: Cases, guesses: np.ndarray, scales: np.ndarray) -> np.ndarray:
    errors = truths_of(meaning, cases) - guesses
    if meaning.task in ONE_CLASS:
        return np.where(cases.truth < 0, 1.0, (errors**2).sum(axis=1) / 2)
    cells = errors**2 if meaning.target.labels else np.minimum(np.abs(errors) / (WORST_ERROR * scales), 1)
    return cells.mean(axis=1, where=True if cases.known is None else cases.known.reshape(cells.shape))


def half_widths(answers: Answers) -> np.ndarray:
    """(rows, targets)."""
    assert answers.bounds is not None
    return np.maximum(np.diff(answers.bounds).reshape(len(answers.bounds), -1) / 2, 1e-300)


def usual_misses(meaning: Meaning, cases: Cases, answers: Answers) -> Misses | None:
    if meaning.task not in NUMBERS and not meaning.target.labels:
        return None
    truths, guesses, scales, errors = truths_of(meaning, cases), meaning.central(answers), np.zeros(0), np.zeros((1, 0))
    constant = truths.mean(axis=0)
    if meaning.task in NUMBERS:
        constant = np.median(truths, axis=0)
        scales = np.maximum(np.abs(truths - constant).mean(axis=0), 1e-300)
        ordered = np.sort(np.clip((truths - guesses) / half_widths(answers), -1e6, 1e6), axis=0)
        # Each stretch keeps its mean square, or the tails would be lost.
        parts = np.array_split(ordered, int(np.clip(len(ordered) // 3, 1, STRETCHES)))
        errors = np.array([np.sign(part.mean(axis=0)) * np.sqrt((part**2).mean(axis=0)) for part in parts])
    own, plain = (row_misses(meaning, cases, each, scales) for each in (guesses, constant))
    return Misses(float(own.mean()), float(own.std()), float(plain.mean()), scales, errors)
