"""Metrics of the order of rows within each query. A query with no relevant row is left out."""

import numpy as np

from fitwright.problem.cases import Answers, Cases, Measure, Terms

MOST_GRADE = 30


def gains(relevance: np.ndarray) -> np.ndarray:
    """Grades count exponentially. Anything else, such as revenue, counts as it is."""
    is_graded = relevance.max() <= MOST_GRADE and not (relevance % 1).any()
    return np.maximum(np.exp2(relevance) - 1 if is_graded else relevance, 0)


class _Lists:
    """Rows sorted by query, and then by falling score. Ties fall in random order: a file's own may be telling."""

    def __init__(self, cases: Cases, scores: np.ndarray) -> None:
        assert cases.queries is not None
        self._cases, self._of_row = cases, np.unique(cases.queries, return_inverse=True)[1]
        self.order = np.lexsort((np.random.default_rng(0).random(len(cases)), -scores, self._of_row))
        self.queries, self._sizes = self._of_row[self.order], np.bincount(self._of_row)
        self.firsts = (np.cumsum(self._sizes) - self._sizes)[self.queries]
        self.places = np.arange(len(cases)) - self.firsts + 1

    def sums(self, values: np.ndarray, depth: int = 0) -> np.ndarray:
        return np.bincount(self.queries, values * (self.places <= depth) if depth else values)

    def mean(self, over: np.ndarray, under: np.ndarray) -> Measure:
        masses = np.bincount(self._of_row, self._cases.masses) / self._sizes * (under > 0)
        if not masses.any():
            return Measure(np.nan, np.zeros(len(self.order)))
        values, shares = over / np.where(under > 0, under, 1), masses / masses.sum()
        mean = float(values @ shares)
        return Measure(mean, ((values - mean) * shares * len(self.order) / self._sizes)[self._of_row])


def ndcg(cases: Cases, answers: Answers, terms: Terms) -> Measure:
    worth = gains(cases.truth)
    given, ideal = _Lists(cases, answers.values), _Lists(cases, cases.truth)
    got, most = (lists.sums(worth[lists.order] / np.log2(1 + lists.places), terms.depth) for lists in (given, ideal))
    return given.mean(got, most)


def mean_average_precision(cases: Cases, answers: Answers, terms: Terms) -> Measure:
    lists = _Lists(cases, answers.values)
    relevant = cases.truth[lists.order] > 0
    found = np.cumsum(relevant.astype(np.int64))
    found -= (found - relevant)[lists.firsts]
    findable = np.minimum(lists.sums(relevant), terms.depth or np.inf)
    return lists.mean(lists.sums(relevant * found / lists.places, terms.depth), findable)


def reciprocal_rank(cases: Cases, answers: Answers, terms: Terms) -> Measure:
    lists = _Lists(cases, answers.values)
    relevant = cases.truth[lists.order] > 0
    counted = relevant & (lists.places <= (terms.depth or len(cases)))
    best = np.maximum.reduceat(counted / lists.places, np.unique(lists.firsts))
    return lists.mean(best, lists.sums(relevant) > 0)
