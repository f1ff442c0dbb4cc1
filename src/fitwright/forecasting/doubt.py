"""How far the truth may be from a forecast, learned from the errors of the backtests.

An error is a width, which depends on the series and the step, times a draw from one table of quantiles. So quantiles
cannot cross. Draws for the steps of one series hang together, as their errors did, which gives joint paths.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from fitwright.features.step import require, shaped
from fitwright.forecasting.describing import Described

DEVIATES = np.linspace(-3.5, 3.5, 57)
LEVELS = np.array([NormalDist().cdf(each) for each in DEVIATES])
# What is believed of the width before any backtest, for each of the columns of `_signs`.
BELIEF, FIRMNESS = np.array([0.0, 0.25, 0.0, 0.0, 0.0, 0.5]), np.array([0.3, 20, 20, 20, 20, 20])
FEWEST_APART = 300  # errors, for forecasts of nothing to have a table of their own
NEXT_TO_NOTHING = 0.25  # of the usual error
PATHS = 1000


@dataclass(frozen=True)
class Doubt:
    slopes: np.ndarray  # of the logarithm of the width
    tables: np.ndarray  # (2, LEVELS): for most forecasts, and for those of next to nothing
    lasting: float  # the correlation of errors however far apart their steps
    fading: float  # the rest of it, for steps that are neighbours

    def check(self) -> None:
        require(shaped(self.slopes, np.float64, len(BELIEF)), shaped(self.tables, np.float64, 2, len(LEVELS)))
        require(bool((np.diff(self.tables) >= 0).all()), 0 <= self.lasting <= 1, 0 <= self.fading <= 1)

    def around(self, rows: Described, steps: np.ndarray, forecasts: np.ndarray) -> Fan:
        exponents = sum(slope * sign for slope, sign in zip(self.slopes, _signs(rows, steps, forecasts), strict=True))
        floors = np.where(rows.is_nonnegative, 0.0, -np.inf)
        return Fan(self, forecasts, rows.noise * np.exp(exponents), _is_slight(rows, forecasts).astype(np.intp), floors)


@dataclass(frozen=True)
class Fan:
    doubt: Doubt
    forecasts: np.ndarray
    widths: np.ndarray
    kinds: np.ndarray  # which table each uses
    floors: np.ndarray

    @property
    def arrays(self) -> tuple[np.ndarray, ...]:
        return self.forecasts, self.widths, self.kinds, self.floors

    def quantile(self, level: float) -> np.ndarray:
        draws = np.array([np.interp(level, LEVELS, table) for table in self.doubt.tables])
        return np.maximum(self.forecasts + self.widths * draws[self.kinds], self.floors)

    def draws(self, horizon: int) -> np.ndarray:
        """(tables, steps, paths). Every series uses the same ones, so its totals do not depend on the others."""
        random, doubt = np.random.default_rng(0), self.doubt
        shared = np.interp((np.arange(PATHS) + 0.5) / PATHS, LEVELS, DEVIATES)
        own = random.standard_normal((horizon, PATHS // 2))
        own = np.hstack([own, -own[:, ::-1]])
        for step in range(1, horizon):
            own[step] = doubt.fading * own[step - 1] + np.sqrt(1 - doubt.fading**2) * own[step]
        normal = np.sqrt(doubt.lasting) * shared + np.sqrt(1 - doubt.lasting) * own
        return np.array([np.interp(normal, DEVIATES, table) for table in doubt.tables])

    def paths(self, rows: np.ndarray, steps: np.ndarray, draws: np.ndarray) -> np.ndarray:
        """(rows, paths)"""
        spread = self.widths[rows, None] * draws[self.kinds[rows], steps - 1]
        return np.maximum(self.forecasts[rows, None] + spread, self.floors[rows, None])


def _is_slight(rows: Described, forecasts: np.ndarray) -> np.ndarray:
    return rows.is_nonnegative & (forecasts < NEXT_TO_NOTHING * rows.noise)


def _signs(rows: Described, steps: np.ndarray, forecasts: np.ndarray) -> list[np.ndarray]:
    discord = np.abs(rows.rules - forecasts[:, None]).cumsum(axis=1)[:, -1] / rows.rules.shape[1]
    return [
        np.ones(len(steps)),
        np.log(steps),
        np.log(np.abs(forecasts) / rows.scale + 0.2).clip(max=4),
        np.log(rows.noise / rows.scale + 0.02).clip(max=3),
        np.log(discord / rows.noise + 0.5).clip(max=6),
        1 / np.sqrt(rows.count + 1),
    ]


def prior_doubt(level: float | None) -> Doubt:
    """Wide, with long tails."""
    table = 1.5 * np.sinh(DEVIATES / 2) * 2
    return Doubt(BELIEF, _through(np.array([table, table]), level), 0.3, 0.5)


def fit_doubt(
    rows: Described,
    views: np.ndarray,
    steps: np.ndarray,
    forecasts: np.ndarray,
    truth: np.ndarray,
    level: float | None,
    apart: float,
) -> Doubt:
    """From honest forecasts. `apart` is about how many of their errors are independent."""
    misses, signs = (truth - forecasts) / rows.noise, np.column_stack(_signs(rows, steps, forecasts))
    sizes, slopes, share = np.abs(misses), BELIEF.copy(), apart / len(truth)
    slopes[0] = np.log(np.median(sizes) + 0.1)
    firmness = np.diag(FIRMNESS)
    for _ in range(15):  # a gamma regression, in which no one error pulls without limit
        pulls = np.minimum(sizes / np.exp(signs @ slopes), 6) - 1
        slope = share * signs.T @ pulls - firmness @ (slopes - BELIEF)
        slopes += np.linalg.solve(share * signs.T @ signs + firmness, slope)
    slopes[1] = max(slopes[1], 0)
    draws, is_slight = misses / np.exp(signs @ slopes), _is_slight(rows, forecasts)
    is_parted = min(is_slight.sum(), (~is_slight).sum()) >= FEWEST_APART
    tables = [_table(draws[side] if is_parted else draws, apart) for side in (~is_slight, is_slight)]
    return Doubt(slopes, _through(np.array(tables), level), *_correlations(draws, views, steps))


def _table(draws: np.ndarray, apart: float) -> np.ndarray:
    """Beyond the tails that were seen, and where they are few, it leans on a long-tailed curve."""
    middle, seen = float(np.median(draws)), np.quantile(draws, LEVELS)
    sizes = np.abs(draws - middle)
    curve = middle + 1.25 * np.minimum(sizes, np.quantile(sizes, 0.98)).mean() * 2.5 * np.sinh(DEVIATES / 2.5)
    beyond = apart * np.minimum(LEVELS, 1 - LEVELS)
    mixed = curve + (seen - curve) * beyond / (beyond + 3)
    further = np.where(DEVIATES > 0, np.maximum(mixed, seen), np.minimum(mixed, seen))
    return np.sort(middle + (further - middle) * (1 + 3 / (apart + 1)))


def _through(tables: np.ndarray, level: float | None) -> np.ndarray:
    """The forecast is the quantile at `level`, so the table must pass through 0 there."""
    if level is None:
        return tables
    above = int(np.clip(np.searchsorted(LEVELS, level), 1, len(LEVELS) - 1))
    tables = np.hstack([np.minimum(tables[:, :above], 0), np.maximum(tables[:, above:], 0)])
    tables[:, above - 1 : above + 1] = 0
    return tables


def _correlations(draws: np.ndarray, views: np.ndarray, steps: np.ndarray) -> tuple[float, float]:
    horizon, views = int(steps.max()), np.unique(views, return_inverse=True)[1]
    if horizon == 1:
        return 0.3, 0.5
    # Ties are broken by lot, or the zeros of one series would be neighbours.
    ranks = (np.argsort(np.lexsort((np.random.default_rng(0).random(len(draws)), draws))) + 0.5) / len(draws)
    normal, known = np.zeros((2, views.max() + 1, horizon))
    normal[views, steps - 1], known[views, steps - 1] = np.interp(ranks, LEVELS, DEVIATES), 1
    lags = np.unique(np.geomspace(1, horizon - 1, 30).round().astype(int))
    products, pairs = (np.array([np.vdot(each[:, lag:], each[:, :-lag]) for lag in lags]) for each in (normal, known))
    seen = (products + 0.3 * 5) / (pairs + 5)
    # Each lag counts as often as it does in the variance of a total over the horizon.
    counts = (horizon - lags) * np.diff(lags, append=horizon) * (pairs > 0)
    lasting, fading = (each.reshape(-1, 1) for each in np.meshgrid(np.linspace(0, 0.95, 39), np.linspace(0, 0.98, 50)))
    best = int(np.argmin((lasting + (1 - lasting) * fading**lags - seen) ** 2 @ counts))
    return float(lasting[best, 0]), float(fading[best, 0])
