"""Metrics of the probabilities of classes or labels."""

from collections.abc import Iterator

import numpy as np

from fitwright.problem.cases import Answers, Cases, Measure, Terms, averaged, mean_of

LEAST_PROBABILITY = 1e-15


def _of_truth(cases: Cases, answers: Answers) -> np.ndarray:
    truth, chances = cases.truth, answers.values
    if truth.ndim == 2:
        return np.where(truth, chances, 1 - chances)
    return np.where(truth >= 0, chances[np.arange(len(truth)), truth], 0)


def row_log_losses(cases: Cases, answers: Answers) -> np.ndarray:
    return -np.log(np.maximum(_of_truth(cases, answers), LEAST_PROBABILITY))


def log_loss(cases: Cases, answers: Answers, terms: Terms) -> Measure:
    return mean_of(row_log_losses(cases, answers), cases)


def brier(cases: Cases, answers: Answers, terms: Terms) -> Measure:
    """With more than two classes, the squared errors of all of them are summed."""
    right = _of_truth(cases, answers)
    if cases.truth.ndim == 2 or answers.values.shape[1] == 2:
        return mean_of((1 - right) ** 2, cases)
    return mean_of(np.einsum("rk,rk->r", answers.values, answers.values) + 1 - 2 * right, cases)


def top_accuracy(cases: Cases, answers: Answers, terms: Terms) -> Measure:
    """Classes that tie with the true one share the places that are left."""
    right = _of_truth(cases, answers)[:, None]
    above, tied = (answers.values > right).sum(axis=1), (answers.values == right).sum(axis=1)
    return mean_of(np.clip((terms.depth - above) / np.maximum(tied, 1), 0, 1) * (cases.truth >= 0), cases)


def _against_the_rest(cases: Cases, answers: Answers, terms: Terms) -> Iterator[tuple[np.ndarray, ...]]:
    """For each class or label that some rows have and some lack: which have it, its probabilities, and weights."""
    for label in range(answers.values.shape[1]) if terms.positive is None else [terms.positive]:
        inside = cases.truth[:, label] > 0 if cases.truth.ndim == 2 else cases.truth == label
        masses = cases.masses if cases.known is None else cases.of_target(label).masses
        if masses @ inside and masses @ ~inside:
            yield inside, answers.values[:, label], masses / masses.mean()


def roc_auc(cases: Cases, answers: Answers, terms: Terms) -> Measure:
    areas = []
    for inside, chances, masses in _against_the_rest(cases, answers, terms):
        ranks = np.unique(chances, return_inverse=True)[1]
        within, without = np.bincount(ranks, masses * inside), np.bincount(ranks, masses * ~inside)
        beaten = (np.cumsum(without) - without / 2) / without.sum()
        beating = 1 - (np.cumsum(within) - within / 2) / within.sum()
        area = float(within @ beaten / within.sum())
        pulls = np.where(inside, (beaten[ranks] - area) / within.sum(), (beating[ranks] - area) / without.sum())
        areas.append(Measure(area, pulls * masses * len(masses)))
    return averaged(areas, cases)


def average_precision(cases: Cases, answers: Answers, terms: Terms) -> Measure:
    areas = []
    for inside, chances, masses in _against_the_rest(cases, answers, terms):
        ranks = np.unique(-chances, return_inverse=True)[1]
        found, called = np.bincount(ranks, masses * inside), np.bincount(ranks, masses) + 1e-300
        areas.append(Measure(float(found @ (np.cumsum(found) / np.cumsum(called)) / found.sum())))
    return averaged(areas, cases)
