"""Rolling origins: which forecasts teach the learners, and which judge them."""

from dataclasses import dataclass

import numpy as np

from fitwright.forecasting.outline import Outline
from fitwright.forecasting.panel import Asks, Panel
from fitwright.problem.folds import Fold

JUDGED_SHARE = 0.4  # the most of the history, from its end
HORIZONS, ENOUGH_CELLS = 4, 2000  # that the backtests span, where they can
MOST_ORIGINS, FEWEST_ORIGINS = 60, 6
LESSONS_A_CELL = 2  # forecasts of one value, from different origins


@dataclass(frozen=True)
class Backtests:
    asks: Asks
    truth: np.ndarray
    is_judged: np.ndarray
    origins: np.ndarray  # of each forecast, counted from its series' last, which is 0
    targets: np.ndarray  # likewise

    def folds(self, count: int, random: np.random.Generator) -> list[Fold]:
        """Each learns only from values that were known at its earliest origin. The last learns from all."""
        lessons, folds = random.permutation(np.flatnonzero(~self.is_judged)), []
        origins = np.unique(self.origins[self.is_judged])
        for some in np.array_split(origins, min(count, len(origins))):
            judged = self.is_judged & (self.origins >= some[0]) & (self.origins <= some[-1])
            folds.append(Fold(lessons[self.targets[lessons] <= some[0]], np.flatnonzero(judged)))
        return [*folds, Fold(lessons, lessons[:0])]


def plan_backtests(panel: Panel, outline: Outline, judged: int, lessons: int, random: np.random.Generator) -> Backtests:
    """With about so many forecasts to judge by, and to learn from."""
    known = ~np.isnan(panel.values) & ~panel.is_new[:, None]
    firsts = np.where(known.any(axis=1), known.argmax(axis=1), panel.values.shape[1])
    parts = [
        _judging(panel, known, firsts, outline, judged, random),
        _teaching(known, firsts, outline, lessons, random),
    ]
    series, origins, steps = (np.concatenate(each) for each in zip(*parts, strict=True))
    asks, order = Asks.of(series, origins, steps)
    ends = panel.origins[asks.of_series]
    truth = panel.values[asks.of_series, asks.targets]
    return Backtests(asks, truth, order < len(parts[0][0]), asks.targets - asks.steps - ends, asks.targets - ends)


def _judging(
    panel: Panel, known: np.ndarray, firsts: np.ndarray, outline: Outline, rows: int, random: np.random.Generator
) -> tuple[np.ndarray, ...]:
    horizon, lengths = outline.horizon, (panel.origins - firsts + 1)[known.any(axis=1)]
    length = int(np.quantile(lengths, 0.8, method="higher"))
    # A whole long season, if there is room, so that no method is chosen for suiting one time of year.
    wanted = max(HORIZONS * horizon, ENOUGH_CELLS // len(lengths), max(outline.seasons, default=0) + horizon)
    span = max(min(wanted, int(JUDGED_SHARE * length)), min(horizon + 2, length // 2), 1)
    # Where the history is too short for several whole horizons, the later origins have only their first steps.
    backs = np.arange(max(min(horizon, span - FEWEST_ORIGINS + 1), 1), span + 1)
    count = int(np.clip(rows / (len(lengths) * horizon), FEWEST_ORIGINS, MOST_ORIGINS))
    offered = np.flatnonzero(known.any(axis=1))
    share = min(rows / (len(offered) * min(horizon, span) * min(count, len(backs))), 1.0)
    # Each series has one in each stretch, at random, so origins neither keep step with a season nor miss a holiday.
    edges = np.linspace(0, len(backs), min(count, len(backs)) + 1).astype(np.intp)
    drawn = backs[random.integers(edges[:-1], edges[1:], (len(offered), len(edges) - 1))]
    series, origins = np.repeat(offered, len(edges) - 1), (panel.origins[offered, None] - drawn).ravel()
    is_kept = (origins >= firsts[series] + min(2, length // 4)) & (random.random(len(series)) < share)
    views, steps = np.divmod(np.arange(is_kept.sum() * horizon), horizon)
    series, origins, steps = series[is_kept][views], origins[is_kept][views], steps + 1
    is_known = known[series, origins + steps]
    return series[is_known], origins[is_known], steps[is_known]


def _teaching(
    known: np.ndarray, firsts: np.ndarray, outline: Outline, rows: int, random: np.random.Generator
) -> tuple[np.ndarray, ...]:
    horizon, width = outline.horizon, known.shape[1] - outline.horizon
    views = min(rows, int(known.sum()) * min(LESSONS_A_CELL, horizon))
    room = np.maximum(width - 1 - firsts, 0)
    if not views or not room.any():
        return (np.zeros(0, np.intp),) * 3
    # Of very many series, some are enough, and each that is taken costs a pass over its whole past.
    room = room * (random.random(len(room)) < max(views / 20 / np.count_nonzero(room), 5000 / len(room)))
    places = random.choice(room.sum(), min(views, room.sum()), replace=False)
    series = np.searchsorted(np.cumsum(room), places, "right")
    origins = firsts[series] + places - (np.cumsum(room) - room)[series]
    each = int(np.clip(round(min(rows, known.sum() * LESSONS_A_CELL) / len(places)), 1, horizon))
    steps = 1 + ((np.arange(each) + random.random((len(places), each))) * horizon / each).astype(np.intp).ravel()
    series, origins = np.repeat(series, each), np.repeat(origins, each)
    is_known = known[series, origins + steps]
    return series[is_known], origins[is_known], steps[is_known]
