"""Kinds of rows on which the model does worse than on the rest, by more than the search for them would explain."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import entr

from fitwright.diagnosis.bins import Bins
from fitwright.diagnosis.conditions import FEWEST_ROWS, Condition, Conditions, Rule
from fitwright.diagnosis.rates import FALSE_ALARMS, Rate, Rates
from fitwright.explanation.probe import Probe
from fitwright.explanation.sample import Sample, some_rows
from fitwright.model.meaning import Meaning
from fitwright.problem.cases import Answers, Cases
from fitwright.problem.chance_metrics import row_log_losses
from fitwright.problem.target import Task

MOST_ROWS, MOST_CELLS = 30_000, 1_000_000
LEAST_RATIO = 1.4  # of the slice's mean loss to that of the rest
KEPT_EDGE = 0.6  # of the gain over a guess that it has elsewhere, for a slice of classes to be merely harder
MOST_SLICES = 4
SURROGATE_COLUMNS = 20


@dataclass(frozen=True)
class Slice:
    conditions: tuple[tuple[str, str], ...]  # a column, and what it is
    inside: Rate
    outside: Rate


@dataclass(frozen=True)
class Slices:
    loss: str
    tried: int
    weak: tuple[Slice, ...]
    harder: tuple[Slice, ...]  # with more errors, though the model keeps most of its edge over a guess there


def row_losses(probe: Probe, cases: Cases, answers: Answers) -> tuple[str, np.ndarray]:
    """Absolute errors, unlike squares, let no single row make a slice."""
    meaning = probe.model.meaning
    if meaning.target.labels:
        name, cells = "log_loss", np.minimum(row_log_losses(cases, answers), 10)
    else:
        truth = cases.truth.reshape(len(cases), -1)
        errors = np.abs(answers.values.reshape(len(cases), -1)[:, meaning.centres] - truth)
        name, cells = ("relative_error", probe.additive(errors)) if truth.shape[1] > 1 else ("mae", errors)
    return name, cells.reshape(len(cases), -1).mean(axis=1, where=True if cases.known is None else cases.known)


def weak_slices(probe: Probe, sample: Sample, ranked: Sequence[int]) -> Slices | None:
    """`ranked` has the columns, the strongest first."""
    if probe.model.meaning.task is Task.RANKING or len(sample) < 4 * FEWEST_ROWS or not ranked:
        return None
    rows = some_rows(len(sample), np.clip(MOST_CELLS / len(ranked), 1000, MOST_ROWS))
    cases, answers = sample.cases.take(rows), sample.answers.take(rows)
    name, losses = row_losses(probe, cases, answers)
    bins = [Bins.of(probe.columns[at], sample.cells[rows, at], most_levels=30) for at in ranked]
    conditions = Conditions(bins, [each.codes(sample.cells[rows, at]) for each, at in zip(bins, ranked, strict=True)])
    has_classes, capped = bool(probe.model.meaning.target.labels), np.minimum(losses, np.quantile(losses, 0.98))
    capped = capped / (capped.max() or 1)
    if has_classes:
        usual = _usual_for_closeness(probe, answers, conditions.codes[:SURROGATE_COLUMNS], capped)
    else:
        usual = _usual_for_size(probe.model.meaning, answers, capped)
    rates, left = Rates(cases), np.ones(len(rows), bool)

    def stands_out(rule: Rule) -> bool:
        inside, others = left & conditions.mask(rule), left & ~conditions.mask(rule)
        within, without = (capped[each].mean() / usual[each].mean() for each in (inside, others))
        return bool(
            within > LEAST_RATIO * without
            and rates.of(losses, inside).value > LEAST_RATIO * rates.of(losses, others).value
            and rates.contrast(capped - usual, inside, others)[1] * conditions.tried(len(rule)) < FALSE_ALARMS
        )

    def told(condition: Condition) -> tuple[str, str]:
        its, values = bins[condition.column], sample.cells[:, ranked[condition.column]]
        return its.column.name, its.label(condition.first, condition.last, values, sample.speller)

    weak: list[Slice] = []
    harder: list[Slice] = []
    # Each slice is taken out before the next is looked for, or the list would be one slice in many guises.
    while len(weak + harder) < MOST_SLICES and (
        rule := next(filter(stands_out, conditions.highest(capped - usual, left)), None)
    ):
        inside = conditions.mask(rule)
        has_edge = has_classes and _edge(cases, losses, left & inside) > KEPT_EDGE * _edge(
            cases, losses, left & ~inside
        )
        (harder if has_edge else weak).append(
            Slice(tuple(map(told, rule)), rates.of(losses, inside), rates.of(losses, ~inside))
        )
        left &= ~inside
    return Slices(name, conditions.tried(2), tuple(weak), tuple(harder))


def _edge(cases: Cases, losses: np.ndarray, rows: np.ndarray) -> float:
    """The share of the log loss of the best guess for these rows that the model removes."""
    truth = cases.truth[rows]
    if truth.ndim == 2:
        shares = truth.mean(axis=0)
        guess = float(np.mean(entr(shares) + entr(1 - shares)))
    else:
        guess = float(entr(np.bincount(truth + 1) / len(truth)).sum())
    return 1 - float(losses[rows].mean()) / max(guess, 1e-9)


def _usual_for_size(meaning: Meaning, answers: Answers, losses: np.ndarray) -> np.ndarray:
    """Errors in amounts and counts grow with their size, or with its root, for any model."""
    sizes = answers.values.reshape(len(losses), -1)[:, meaning.centres[0]]
    if meaning.task is Task.MULTIOUTPUT or meaning.units[0].floor is None or not sizes.mean() > 0:
        return np.full(len(losses), losses.mean() + 1e-9)
    shapes = (np.maximum(sizes / sizes.mean(), 0.05) ** power for power in (0, 0.5, 1))
    return min((each * np.mean(losses / each) + 1e-9 for each in shapes), key=lambda usual: np.log(usual).sum())


def _usual_for_closeness(probe: Probe, answers: Answers, codes: list[np.ndarray], losses: np.ndarray) -> np.ndarray:
    """Rows near the border between classes are hard for any model, which is no weakness of this one.

    So each row's loss is set against that of rows which are as near, going by the separate effects of the columns.
    """
    scores = probe.additive(answers.values).astype(np.float32)
    rest = scores - scores.mean(axis=0)
    for each in codes * 2:
        members = (each == np.arange(each.max() + 1)[:, None]).astype(np.float32)
        rest -= (members @ rest / (members.sum(axis=1, keepdims=True) + 5))[each]
    fitted = scores - rest
    if probe.model.meaning.task is Task.MULTILABEL:
        closeness = np.exp(-np.abs(fitted)).mean(axis=1)
    else:
        closeness = np.exp(fitted - fitted.max(axis=1, keepdims=True)).sum(axis=1)
    bands = np.searchsorted(np.quantile(closeness, np.linspace(0, 1, 11)[1:-1]), closeness)
    return (np.bincount(bands, losses) / np.maximum(np.bincount(bands), 1))[bands] + 1e-9
