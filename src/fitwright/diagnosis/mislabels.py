"""The rows whose labels the model believes least, and whether there are more of them than doubt explains."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from fitwright.data.describing import brief
from fitwright.diagnosis.curves import cells_as_rows, one_number
from fitwright.explanation.sample import Sample, some_rows
from fitwright.model.meaning import Meaning
from fitwright.problem.target import NUMBERS, Task

MOST_ROWS, MOST_CELLS = 1000, 6
LIKELY_WRONG = 0.25  # the label's probability, as a share of the likeliest class's
FAR = 3.0  # half-widths of the row's interval
LEAST_SHARE, MOST_SHARE = 0.015, 0.26
CLEAR_GAIN = 3.0  # of log-likelihood
BANDS = 20


@dataclass(frozen=True)
class Doubt:
    row: int  # counted from 1 below the header
    target: str
    strength: float  # the label's probability, or the miss in half-widths of the interval
    # These quote the row, so they are empty unless it may be shown.
    given: str
    expected: str
    cells: dict[str, str]


@dataclass(frozen=True)
class Mislabels:
    checked: int
    share: float | None  # of labels that seem to be wrong, if that is beyond noise
    doubts: tuple[Doubt, ...]  # the worst first
    bound: float | None = None  # for classes: the share that disagree in the quarter where the model is surest


def mislabels(meaning: Meaning, sample: Sample, shown: list[str]) -> Mislabels | None:
    """`shown` are the columns to quote, if rows may be."""
    cases, answers, speller = sample.cases, sample.answers, sample.speller
    if meaning.task is Task.RANKING:
        return None

    def doubt(row: int, target: str, strength: float, given: str, expected: str) -> Doubt:
        if not speller.shows_rows:
            return Doubt(speller.number(row), target, float(strength), "", "", {})
        cells = {name: speller.cell(name, row) for name in shown[:MOST_CELLS]}
        return Doubt(speller.number(row), target, float(strength), given, expected, cells)

    if meaning.task in NUMBERS:
        parts = [one_number(meaning, cases, answers, at) for at in range(len(meaning.outputs))]
        misses = np.stack([known * _misses(one.truth, its.bounds) for known, one, its in parts], axis=1)  # type: ignore[arg-type]
        rows, which = np.unravel_index(_worst(-misses.ravel(), misses.ravel() > FAR), misses.shape)
        doubts = [
            doubt(
                row,
                meaning.outputs[at],
                misses[row, at],
                brief(parts[at][1].truth[row]),
                brief(parts[at][2].values[row]),
            )
            for row, at in zip(rows.tolist(), which.tolist(), strict=True)
        ]
        share = float(np.mean(misses > FAR))
        return Mislabels(len(sample), share if share >= LEAST_SHARE and len(doubts) >= 5 else None, tuple(doubts))

    if meaning.task is Task.MULTILABEL:
        flat, yes, places = cells_as_rows(cases, answers)
        truth, chances, (rows, which) = flat.truth, np.stack([1 - yes, yes], 1), np.divmod(places, len(meaning.outputs))
        labels, names = ("no", "yes"), meaning.outputs
    else:
        rows = np.flatnonzero(cases.truth >= 0)
        truth, chances, which = cases.truth[rows], answers.values[rows], np.zeros_like(rows)
        labels, names = meaning.outputs, (meaning.target.name,)  # type: ignore[assignment]
    given, most, likeliest = chances[np.arange(len(rows)), truth], chances.max(axis=1), chances.argmax(axis=1)
    doubts = [
        doubt(int(rows[at]), names[which[at]], given[at], labels[truth[at]], labels[likeliest[at]])
        for at in _worst(given / most, given < LIKELY_WRONG * most)
    ]
    bound = float(np.mean((likeliest != truth)[most >= np.quantile(most, 0.75)]))
    return Mislabels(len(sample), _floor(chances, truth), tuple(doubts), bound)


def _misses(truth: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    half = (bounds[:, 1] - bounds[:, 0]) / 2
    return np.abs(truth - bounds[:, 0] - half) / np.maximum(half, 0.2 * np.median(half) + 1e-300)


def _worst(beliefs: np.ndarray, is_doubted: np.ndarray) -> np.ndarray:
    places = np.flatnonzero(is_doubted)
    return places[np.argsort(beliefs[places], kind="stable")[:MOST_ROWS]]


def _floor(chances: np.ndarray, truth: np.ndarray) -> float | None:
    """The less likely a class is for a row, the more seldom it is the label. With wrong labels, that levels off.

    A model learns the level as its own limit, so only the order of its probabilities can be used.
    """
    if len(truth) < 10 * BANDS:
        return None
    rows, rivals = some_rows(len(truth), max(500_000 / chances.shape[1], 10 * BANDS)), chances.shape[1] - 1
    chances, classes = chances[rows], np.arange(rivals + 1)
    is_rival = classes != chances.argmax(axis=1)[:, None]
    is_label = (classes == truth[rows, None])[is_rival][np.argsort(-chances[is_rival], kind="stable")]
    bands = np.arange(len(is_label)) * BANDS // len(is_label)
    counts, labels = np.bincount(bands), np.bincount(bands, is_label)
    depth, floors = ndtri(0.5 + (np.arange(BANDS) + 0.5) / BANDS / 2), np.linspace(0, MOST_SHARE, 53)
    grid = np.ix_(floors / rivals, np.linspace(-2.5 - np.log(rivals), 2, 31), np.geomspace(0.2, 40, 60))
    floor, start, slope = (each[..., None] for each in grid)
    shares = np.clip(floor + (1 - 2 * floor) * (0.5 + 0.5 * np.tanh((start - slope * depth) / 2)), 1e-9, 1 - 1e-9)
    fits = (np.log(shares) @ labels + np.log1p(-shares) @ (counts - labels)).max(axis=(1, 2))
    best = int(fits.argmax())
    is_clear = fits[best] - fits[floors < LEAST_SHARE].max() > CLEAR_GAIN and best < len(floors) - 1
    return float(floors[best]) if is_clear else None
