"""Metrics of the classes or labels that were chosen."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from fitwright.problem.cases import Answers, Cases, Measure, Terms, mean_of
from fitwright.problem.target import Task


def _choices(answers: Answers) -> np.ndarray:
    assert answers.choices is not None
    return answers.choices


def _scored(cases: Cases, answers: Answers) -> np.ndarray:
    """A label that was left blank is neither held nor called."""
    return _choices(answers) if cases.known is None else _choices(answers) & cases.known


def accuracy(cases: Cases, answers: Answers, terms: Terms) -> Measure:
    """With several labels, a row is right only if all of them are."""
    return mean_of((_scored(cases, answers) == cases.truth).reshape(len(cases), -1).all(axis=1), cases)


def hamming_loss(cases: Cases, answers: Answers, terms: Terms) -> Measure:
    return mean_of(_choices(answers) != cases.truth, cases)


def steps_off(cases: Cases, answers: Answers, terms: Terms) -> Measure:
    return mean_of(np.where(cases.truth >= 0, abs(_choices(answers) - cases.truth), answers.values.shape[1] - 1), cases)


def cost(cases: Cases, answers: Answers, terms: Terms) -> Measure:
    """A label that training never had costs as much as the worst error."""
    assert terms.costs is not None
    chosen = _choices(answers)
    parts = np.where(cases.truth >= 0, terms.costs[:, cases.truth, chosen], terms.costs.max(axis=1)[:, chosen])
    return mean_of(parts[0] + (0 if cases.amounts is None else (parts[1:].T * cases.amounts).sum(axis=1)), cases)


@dataclass(frozen=True)
class _Counts:
    """Summed weights for each class or label."""

    hits: np.ndarray
    actual: np.ndarray
    called: np.ndarray
    total: Any  # one for all, or one for each label

    @classmethod
    def of(cls, cases: Cases, answers: Answers) -> _Counts:
        truth, chosen, masses = cases.truth, _scored(cases, answers), cases.masses
        if truth.ndim == 2:
            total = masses.sum() if cases.known is None else masses @ cases.known
            return cls(masses @ (truth * chosen), masses @ truth, masses @ chosen, total)
        classes = answers.values.shape[1]
        hits, called = np.bincount(chosen, masses * (chosen == truth), classes), np.bincount(chosen, masses, classes)
        return cls(hits, np.bincount(truth + 1, masses, classes + 1)[1:], called, masses.sum())

    def rate(self, over: np.ndarray, under: np.ndarray, label: int | None) -> Measure:
        """For one class, or the mean of those that occur."""
        counted = self.actual > 0 if label is None else (np.arange(len(over)) == label) & (self.actual + under > 0)
        rates = (over / np.where(under > 0, under, 1))[counted]
        return Measure(float(rates.mean()) if len(rates) else math.nan)


def sensitivity(cases: Cases, answers: Answers, terms: Terms) -> Measure:
    counts = _Counts.of(cases, answers)
    return counts.rate(counts.hits, counts.actual, terms.positive)


def specificity(cases: Cases, answers: Answers, terms: Terms) -> Measure:
    counts = _Counts.of(cases, answers)
    others = counts.total - counts.actual
    if terms.positive is not None and not others[terms.positive]:
        return Measure(math.nan)
    return counts.rate(others - counts.called + counts.hits, others, terms.positive)


def precision(cases: Cases, answers: Answers, terms: Terms) -> Measure:
    counts = _Counts.of(cases, answers)
    return counts.rate(counts.hits, counts.called, terms.positive)


def f1(cases: Cases, answers: Answers, terms: Terms) -> Measure:
    counts = _Counts.of(cases, answers)
    return counts.rate(2 * counts.hits, counts.actual + counts.called, terms.positive)


def balanced_accuracy(cases: Cases, answers: Answers, terms: Terms) -> Measure:
    return sensitivity(cases, answers, Terms(terms.task))


def macro_f1(cases: Cases, answers: Answers, terms: Terms) -> Measure:
    return f1(cases, answers, Terms(terms.task))


def weighted_f1(cases: Cases, answers: Answers, terms: Terms) -> Measure:
    counts = _Counts.of(cases, answers)
    scores = 2 * counts.hits / np.maximum(counts.actual + counts.called, 1e-300)
    return Measure(_ratio(scores @ counts.actual, counts.actual.sum()))


def micro_f1(cases: Cases, answers: Answers, terms: Terms) -> Measure:
    counts = _Counts.of(cases, answers)
    return Measure(_ratio(2 * counts.hits.sum(), counts.actual.sum() + counts.called.sum()))


def mcc(cases: Cases, answers: Answers, terms: Terms) -> Measure:
    counts = _Counts.of(cases, answers)
    actual, called = counts.actual / counts.total, counts.called / counts.total
    spread = math.sqrt(max((1 - actual @ actual) * (1 - called @ called), 0))
    return Measure(float(counts.hits.sum() / counts.total - actual @ called) / spread if spread > 1e-7 else 0.0)


def kappa(cases: Cases, answers: Answers, terms: Terms) -> Measure:
    """Cohen's. For ordered classes a disagreement counts by the square of its steps."""
    counts = _Counts.of(cases, answers)
    actual, called = counts.actual / counts.total, counts.called / counts.total
    if terms.task is not Task.ORDINAL:
        return Measure(1 - _ratio(1 - counts.hits.sum() / counts.total, 1 - actual @ called))
    squares = np.subtract.outer(np.arange(len(actual)), np.arange(len(actual))) ** 2
    return Measure(1 - _ratio(mean_of(squares[cases.truth, _choices(answers)], cases).value, actual @ squares @ called))


def _ratio(over: float, under: float) -> float:
    return float(over / under) if under > 0 else math.nan
