"""Simple rules, which often win, and the lags and windows that learners see beside them."""

from dataclasses import dataclass, field

import numpy as np

from fitwright.forecasting.outline import Outline
from fitwright.forecasting.past import Past, Totals, first_known, last_where, mean_of_known, quantiles_of_known, ratio
from fitwright.forecasting.smoothing import croston, smoothed

NAIVE, SMOOTHING = "naive", "exponential smoothing"
OF_LOGARITHMS = f"{SMOOTHING} of logarithms"
LONGEST_SORTED, LONGEST_SMOOTHED = 120, 170
LAGS = 4


@dataclass(frozen=True)
class Reading:
    """What the past says, for each forecast."""

    scale: np.ndarray  # the size of the series' values
    noise: np.ndarray  # the usual error one step ahead
    count: np.ndarray  # of its values
    is_nonnegative: np.ndarray
    rules: dict[str, np.ndarray] = field(default_factory=dict)
    amounts: dict[str, np.ndarray] = field(default_factory=dict)  # other values that the target might take
    numbers: dict[str, np.ndarray] = field(default_factory=dict)  # free of its unit


def seasonal_naive(season: int) -> str:
    return f"seasonal naive ({season})"


def usual_window(outline: Outline) -> int:
    """Whole short seasons, and enough periods for a steady mean."""
    season = outline.short_season
    return season * -(-(24 if season < 12 else 12) // season)


def reading_of(past: Past, outline: Outline, level: float | None) -> Reading:
    """`level` is the quantile that is aimed for, or None for the mean."""
    views, window, sizes = past.views, usual_window(outline), Totals(np.abs(past.values))
    overall = first_known(past.mean(None, sizes), 0.0)
    scale = 0.85 * first_known(past.mean(window, sizes), 0.0) + 0.15 * first_known(past.mean(4 * window, sizes), 0.0)
    scale = np.maximum(scale, 0.05 * overall)
    is_nonnegative = last_where(past.values < 0)[past.series, past.origins] < 0
    count = past.totals.count(past.series, past.origins)

    season = outline.short_season if outline.short_season <= LONGEST_SMOOTHED else 1
    where = past.series, past.origins, views, past.steps
    forecasts, errors = smoothed(past.values, season, *where)
    noise = np.maximum(first_known(errors, 0.5 * scale), 1e-4 * scale)
    found = Reading(scale[views], noise[views], count[views], is_nonnegative[views])
    found.rules[SMOOTHING] = forecasts
    if outline.is_nonnegative:  # seasons and trends that grow with the level
        unit = outline.target.whole or 1e-3 * (outline.target.high or 1.0)
        logs = smoothed(np.log(np.maximum(past.values, 0) + unit), season, *where)[0]
        highest = np.log(100 * np.maximum(found.scale, forecasts) + unit)
        found.rules[OF_LOGARITHMS] = np.where(found.is_nonnegative, np.exp(np.minimum(logs, highest)) - unit, forecasts)
        found.rules["Croston"] = croston(past.values, past.series, past.origins)[views]
    _add_windows(found, past, outline, level, scale)
    for each in outline.seasons:
        _add_season(found, past, outline, each, level)
    return found


def _typical(cells: np.ndarray, level: float | None) -> np.ndarray:
    return mean_of_known(cells) if level is None else quantiles_of_known(cells, level)[0]


def _add_windows(found: Reading, past: Past, outline: Outline, level: float | None, scale: np.ndarray) -> None:
    views, season, window = past.views, outline.short_season, usual_window(outline)
    recent, what = past.recent(max(min(3 * window, LONGEST_SORTED), LAGS)), "mean" if level is None else "quantile"
    found.rules[NAIVE] = first_known(recent[:, 0], 0.0)[views]
    for length in sorted({min(window, LONGEST_SORTED // 2), recent.shape[1]}):
        found.rules[f"recent {what} ({length})"] = first_known(_typical(recent[:, :length], level), 0.0)[views]
    for lag in range(1, LAGS):
        found.amounts[f"value {lag + 1} back"] = recent[views, lag]
    for length in sorted({3, max(season // 2, 6), max(season, 6), window, 2 * window, *outline.seasons}):
        found.amounts[f"mean of last {length}"] = past.mean(length)[views]
    found.amounts["mean of all"] = past.mean()[views]
    names, levels = ("low", "median", "high", "highest"), (0.1, 0.5, 0.9, 1.0)
    for name, values in zip(names, quantiles_of_known(recent, *levels), strict=True):
        found.amounts[f"recent {name}"] = values[views]
    rise = ratio(past.mean(window) - past.mean(window, back=window), scale)
    found.numbers.update(
        {"rise": rise[views], "noise": ratio(found.noise, found.scale), "values": np.minimum(found.count, window)}
    )
    if outline.is_nonnegative:
        zeros = Totals(np.where(np.isnan(past.values), np.nan, past.values == 0))
        since = past.origins - last_where(past.values > 0)[past.series, past.origins]
        found.numbers["periods since the last demand"] = np.log1p(since)[views]
        found.numbers["recent share of zeros"] = past.mean(window, zeros)[views]
        found.numbers["share of zeros"] = past.mean(None, zeros)[views]


def _add_season(found: Reading, past: Past, outline: Outline, season: int, level: float | None) -> None:
    is_long = season > 24 or (season != outline.short_season)
    columns = past.seasons_back(season, 4 if is_long else 8)
    before, otherwise = past.at(columns), found.rules[SMOOTHING]
    found.rules[seasonal_naive(season)] = first_known(*before.T[:3], found.rules[NAIVE])
    found.rules[f"seasonal {'mean' if level is None else 'quantile'} ({season})"] = first_known(
        _typical(before, level), otherwise
    )
    found.amounts[f"value two seasons of {season} back"] = before[:, 1]
    found.amounts[f"median of seasons of {season}"] = quantiles_of_known(before, 0.5)[0]

    # How the series moved in earlier seasons, from the same point to the same target.
    length = usual_window(outline) if season != outline.short_season else season
    ends = columns - past.steps[:, None]
    then = np.column_stack([past.totals.mean(past.of_series, each, length) for each in ends.T])
    now = past.mean(length)[past.views, None]
    growth = np.clip(ratio(now + 0.1 * found.scale[:, None], then + 0.1 * found.scale[:, None]), 0.25, 4)
    moved = np.where(found.is_nonnegative[:, None], before * growth, before + now - then)
    found.rules[f"seasonal pattern ({season})"] = first_known(mean_of_known(moved), otherwise)
    found.amounts[f"last pattern of {season}"] = moved[:, 0]
    if season >= 12:
        around = past.at(
            columns[:, :1]
            + np.array([-1, 1]) * (outline.short_season if is_long and season != outline.short_season else 1)
        )
        found.amounts[f"around a season of {season} back"] = mean_of_known(around) * first_known(growth[:, 0], 1.0)
    if season == 364:  # a holiday keeps its date, and not its weekday
        dated = past.seasons_back(365, 1)
        usual = quantiles_of_known(past.at(dated - 7 * np.arange(1, 7)), 0.5)[0]
        found.numbers["last year's date, against its weekday"] = ratio(past.at(dated)[:, 0] - usual, found.scale)
