"""Metrics of predicted numbers. With several targets, each is the mean over them."""

from collections.abc import Callable
from functools import wraps

import numpy as np

from fitwright.problem.cases import Answers, Cases, Measure, Terms, averaged, mean_of

Metric = Callable[[Cases, Answers, Terms], Measure]


def _for_each_target(metric: Callable[[np.ndarray, np.ndarray, Cases], Measure]) -> Metric:
    @wraps(metric)
    def measure(cases: Cases, answers: Answers, terms: Terms) -> Measure:
        guesses = answers.values.reshape(len(cases), -1).T
        if len(guesses) > 1 and cases.truth.ndim == 1:  # quantiles, of which the middle one is the prediction
            guesses = guesses[[middle_quantile(terms)]]
        parts = ((cases.of_target(at), guess) for at, guess in enumerate(guesses))
        return averaged([metric(one.truth, guess, one) for one, guess in parts if one.masses.any()], cases)

    return measure


def middle_quantile(terms: Terms) -> int:
    assert terms.kinks
    return int(np.abs(np.array(terms.kinks.starts) + 0.5).argmin())


def _root_mean_square(errors: np.ndarray, cases: Cases) -> tuple[float, np.ndarray]:
    unit = float(np.abs(errors).max()) or 1.0  # squares of huge numbers would overflow
    squares = mean_of((errors / unit) ** 2, cases)
    assert squares.influence is not None
    root = squares.value**0.5
    return root * unit, squares.influence * unit / (2 * root or 1.0)


@_for_each_target
def rmse(truth: np.ndarray, guess: np.ndarray, cases: Cases) -> Measure:
    return Measure(*_root_mean_square(guess - truth, cases))


@_for_each_target
def mse(truth: np.ndarray, guess: np.ndarray, cases: Cases) -> Measure:
    return mean_of((guess - truth) ** 2, cases)


@_for_each_target
def rmsle(truth: np.ndarray, guess: np.ndarray, cases: Cases) -> Measure:
    return Measure(*_root_mean_square(np.log1p(np.maximum(guess, 0)) - np.log1p(np.maximum(truth, 0)), cases))


@_for_each_target
def r2(truth: np.ndarray, guess: np.ndarray, cases: Cases) -> Measure:
    error, error_pulls = _root_mean_square(guess - truth, cases)
    spread, spread_pulls = _root_mean_square(mean_of(truth, cases).value - truth, cases)
    if not spread:
        return Measure(np.nan)
    ratio = error / spread
    return Measure(1 - ratio**2, -2 * ratio * (error_pulls - ratio * spread_pulls) / spread)


@_for_each_target
def mae(truth: np.ndarray, guess: np.ndarray, cases: Cases) -> Measure:
    return mean_of(np.abs(guess - truth), cases)


@_for_each_target
def median_ae(truth: np.ndarray, guess: np.ndarray, cases: Cases) -> Measure:
    """Its noise is read from the quantiles beside the median, since leaving rows out does not show it."""
    errors, reach = np.abs(guess - truth), min(len(truth) ** (-1 / 3), 0.5)
    shares = (0.5 - reach, 0.5, 0.5 + reach)
    low, median, high = np.quantile(errors, shares, weights=cases.masses, method="inverted_cdf")
    return Measure(float(median), mean_of((errors > median) * (high - low) / (2 * reach), cases).influence)


@_for_each_target
def mape(truth: np.ndarray, guess: np.ndarray, cases: Cases) -> Measure:
    return mean_of(np.abs((guess - truth) / truth), cases) if truth.all() else Measure(np.nan)


@_for_each_target
def smape(truth: np.ndarray, guess: np.ndarray, cases: Cases) -> Measure:
    return mean_of(2 * np.abs(guess - truth) / np.maximum(np.abs(guess) + np.abs(truth), 1e-300), cases)


def _piecewise(cases: Cases, answers: Answers, terms: Terms) -> np.ndarray:
    assert terms.kinks
    return terms.kinks.losses(answers.values.reshape(len(cases), -1) - cases.truth.reshape(len(cases), -1))


def pinball(cases: Cases, answers: Answers, terms: Terms) -> Measure:
    return mean_of(_piecewise(cases, answers, terms), cases)


def cost(cases: Cases, answers: Answers, terms: Terms) -> Measure:
    """A row costs what all its targets do."""
    losses = _piecewise(cases, answers, terms)
    return mean_of(losses * losses.shape[1], cases)
