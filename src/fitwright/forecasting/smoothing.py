"""Exponential smoothing and Croston's method, in one pass over each series.

Many filters run side by side, and at each origin they are weighed by their errors so far. So nothing is fitted, and a
forecast from an earlier origin knows nothing later.
"""

from functools import cache
from itertools import product

import numpy as np

from fitwright.compiling import compiled

LEVEL_GAINS = (0.02, 0.08, 0.2, 0.45, 0.9)
TRENDS = ((0.0, 0.0), (0.15, 0.9), (0.01, 0.995))  # the gain, as a share of the level's, and the damping
SEASON_GAINS = (0.0, 0.05, 0.25)
MEMORY = 200  # periods, over which errors count
CROSTON_GAIN = 0.1


@cache
def _filters(is_seasonal: bool) -> np.ndarray:
    """Rows of level gains, trend gains, dampings and season gains."""
    grid = product(LEVEL_GAINS, TRENDS, SEASON_GAINS if is_seasonal else (0.0,))
    return np.array([(level, trend * level, damping, season) for level, (trend, damping), season in grid]).T.copy()


def smoothed(
    values: np.ndarray, season: int, series: np.ndarray, origins: np.ndarray, views: np.ndarray, steps: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each forecast, and for each view the usual size of an error one step ahead. Views are as in `Asks`."""
    forecasts, errors = np.empty(len(steps)), np.empty(len(series))
    bounds = np.searchsorted(views, np.arange(len(series) + 1))
    _run(values, _filters(season > 1), season, series, origins, bounds, steps, forecasts, errors)
    return forecasts, errors


@compiled
def _run(
    values: np.ndarray,
    filters: np.ndarray,
    season: int,
    series: np.ndarray,
    origins: np.ndarray,
    bounds: np.ndarray,
    steps: np.ndarray,
    forecasts: np.ndarray,
    errors: np.ndarray,
) -> None:
    count = filters.shape[1]
    gains, trend_gains, dampings, season_gains = filters[0], filters[1], filters[2], filters[3]
    level, trend, squares, sizes = np.zeros(count), np.zeros(count), np.zeros(count), np.zeros(count)
    weights, misses, used = np.zeros(count), np.zeros(count), np.zeros(count)
    shapes, visits = np.zeros((season, count)), np.zeros(season)
    fading = 1 - 1 / max(MEMORY, 4 * season)
    at = seen = first = 0
    scored = first_total = 0.0
    for view in range(len(series)):
        line = values[series[view]]
        if view == 0 or series[view] != series[view - 1]:
            at = seen = 0
            scored = first_total = 0.0
            shapes.fill(0)
            visits.fill(0)
            for j in range(count):
                level[j] = trend[j] = squares[j] = sizes[j] = 0
        while at <= origins[view]:
            y, phase = line[at], at % season
            at += 1
            if y != y:
                for j in range(count):
                    trend[j] *= dampings[j]
                    level[j] += trend[j]
                continue
            first = first if seen else at
            seen += 1
            visits[phase] += 1
            is_early, shape = at - first < season, shapes[phase]
            # A gain is never below that of a plain mean, so the start needs no guess.
            least, least_season = 1 / seen, 1 / visits[phase]
            if not is_early and scored == 0:
                # The first season's values, less their mean, are the first shape.
                for each in range(season):
                    for j in range(count):
                        shapes[each, j] -= level[j] * (season_gains[j] > 0 and visits[each] > (each == phase))
            keep = 0.0 if is_early else fading
            # Without branches, so that the filters go through vector instructions together.
            may_trend = 1.0 if seen > 1 else 0.0
            for j in range(count):
                misses[j] = y - level[j] - trend[j] * dampings[j] - shape[j]
                used[j] = gains[j] if gains[j] > least else least
            for j in range(count):
                level[j] += trend[j] * dampings[j] + used[j] * misses[j]
            for j in range(count):
                gain = trend_gains[j] if trend_gains[j] > used[j] * least else used[j] * least
                trend[j] = trend[j] * dampings[j] + (gain if dampings[j] > 0 else 0.0) * may_trend * misses[j]
            for j in range(count):
                gain = (1 - used[j]) * least_season
                gain = season_gains[j] if season_gains[j] > gain else gain
                shape[j] += (gain if season_gains[j] > 0 else 0.0) * misses[j]
            for j in range(count):
                squares[j] = keep * squares[j] + misses[j] * misses[j]
                sizes[j] = keep * sizes[j] + abs(misses[j])
            if is_early:
                first_total += y
                for j in range(count):
                    squares[j] = sizes[j] = 0
                    if season_gains[j]:
                        level[j], trend[j], shape[j] = first_total / seen, 0, y
            scored = keep * scored + (not is_early)

        best = total = 0.0
        for j in range(count):
            # As an information criterion would have it, but tempered, since a mean of several forecasts does better.
            parts = 0.7 * (dampings[j] > 0) + 0.7 * (season_gains[j] > 0)
            weights[j] = -0.25 * min(scored, 120.0) * np.log(squares[j] + 1e-300) - parts
            weights[j] -= 1e9 * (season_gains[j] > 0 and scored < 3)
            best = weights[j] if j == 0 else max(best, weights[j])
        errors[view] = 0
        for j in range(count):
            weights[j] = np.exp(weights[j] - best)
            total += weights[j]
            errors[view] += weights[j] * sizes[j]
        errors[view] /= total * scored if scored >= 3 else np.nan
        for row in range(bounds[view], bounds[view + 1]):
            shape, ahead = shapes[(origins[view] + steps[row]) % season], 0.0
            for j in range(count):
                if weights[j] > 1e-3:
                    reach = dampings[j] * (1 - dampings[j] ** steps[row]) / (1 - dampings[j])
                    ahead += weights[j] * (level[j] + reach * trend[j] + shape[j])
                else:
                    ahead += weights[j] * (level[j] + shape[j] * (scored >= 3))
            forecasts[row] = ahead / total


def croston(values: np.ndarray, series: np.ndarray, origins: np.ndarray) -> np.ndarray:
    """The rate of demand at each origin, with the Syntetos-Boylan allowance for its bias."""
    rates = np.empty(len(series))
    _croston(values, series, origins, rates)
    return rates * (1 - CROSTON_GAIN / 2)


@compiled
def _croston(values: np.ndarray, series: np.ndarray, origins: np.ndarray, rates: np.ndarray) -> None:
    at = demands = waited = 0
    size = wait = 0.0
    for view in range(len(series)):
        if view == 0 or series[view] != series[view - 1]:
            at = demands = waited = 0
            size = wait = 0.0
        while at <= origins[view]:
            y = values[series[view], at]
            at += 1
            waited += y == y
            if y == y and y != 0:
                demands += 1
                gain = max(CROSTON_GAIN, 1 / demands)
                size += gain * (y - size)
                wait += gain * (waited - wait)
                waited = 0
        rates[view] = size / wait if demands else 0.0
