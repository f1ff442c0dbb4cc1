"""Forecasts from a history, as the table that is written: by period, or as totals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from fitwright.data.columns import echoed, gathered, named_answers, read_as_before
from fitwright.data.keys import key_words
from fitwright.data.raw import ReadOptions
from fitwright.data.sources import read_raw
from fitwright.data.spelling import quote
from fitwright.data.zones import has_zone
from fitwright.errors import InputError
from fitwright.forecasting.describing import describe
from fitwright.forecasting.doubt import PATHS, Fan
from fitwright.forecasting.drawn import Drawn, Line
from fitwright.forecasting.frequency import Frequency, stated_frequency
from fitwright.forecasting.gridding import is_open
from fitwright.forecasting.history import History, later_history
from fitwright.forecasting.judging import INTERVAL, Tested, evaluated
from fitwright.forecasting.model import ForecastModel
from fitwright.forecasting.outline import ZERO
from fitwright.forecasting.panel import Asks
from fitwright.forecasting.past import last_where
from fitwright.machine import usable_cores
from fitwright.model.record import Evaluation

WHOLE = "horizon"
FEW_VALUES = 4
MOST_FORECASTS = 30_000_000
PATH_CELLS = 4_000_000


def asks_of(history: History) -> tuple[Asks, np.ndarray]:
    """The future's rows, or else every open period of the horizon. Also each one's place in the output."""
    panel, outline, future = history.panel, history.outline, history.future
    if future:
        origins = panel.origins[future.series]
        return Asks.of(future.series, origins, future.at - panel.start - origins)
    if len(panel.origins) * outline.horizon > MOST_FORECASTS:
        raise InputError(
            f"That would be over {MOST_FORECASTS:,} forecasts. Check --key, or forecast the series in parts."
        )
    series, steps = np.divmod(np.arange(len(panel.origins) * outline.horizon), outline.horizon)
    columns = panel.origins[series] + steps + 1
    exists = is_open(panel, outline) & outline.clock.written(panel.times(outline)).is_not_null().to_numpy()
    if not (kept := exists[columns] & ~panel.is_new[series]).any():
        raise InputError("No period of the horizon ever has a row, as at night. Give a longer --horizon.")
    return Asks.of(series[kept], panel.origins[series[kept]], steps[kept] + 1)


@dataclass(frozen=True)
class Backtested:
    """For the report. It is never saved."""

    series: np.ndarray
    origins: np.ndarray
    columns: np.ndarray
    forecasts: np.ndarray


@dataclass(frozen=True)
class Outlook:
    """All arrays are in the order of the asks."""

    model: ForecastModel
    history: History
    asks: Asks
    order: np.ndarray  # the place of each in the output
    fan: Fan
    backtested: Backtested | None = None

    @classmethod
    def of(cls, model: ForecastModel, data: Any, history: Any, options: ReadOptions) -> Outlook:
        """Without a `history`, the `data` is one."""
        if history is None:
            data, history = None, read_raw(data, options, [model.outline.target.name, *model.outline.key])
            if not history.has(model.outline.target.name):
                raise InputError(
                    f"{history.title} has no {quote(model.outline.target.name)}, and a saved forecaster holds no "
                    "history. Give the series so far too, as --history."
                )
        return outlook_of(model, later_history(history, data, model.outline, options), usable_cores())

    def table(self, quantiles: Sequence[float]) -> pl.DataFrame:
        fan, history, places = self.fan, self.history, np.argsort(self.order)
        columns = {"prediction": fan.forecasts} | {name: fan.quantile(level) for name, level in _levels(quantiles)}
        series, future, clock = self.asks.of_series[places], history.future, history.outline.clock
        keys, times = (
            self._keys(series),
            clock.written(history.panel.times(history.outline)).gather(self.asks.targets[places]),
        )
        if future:
            raw, own = future.raw, future.raw.columns[future.raw.find(clock.column.name)]
            keys = [echoed(name, raw.columns[raw.find(name)]) for name in history.outline.key]
            is_typed = isinstance(own, pl.Series) and (own.dtype != pl.String or bool(clock.code) or has_zone(own))
            times = echoed(clock.column.name, own) if is_typed else replace(clock, zone="").written(future.times)
        answers = [pl.Series(name, values[places]) for name, values in columns.items()]
        return named_answers([*keys, times], [*answers, self._notes().gather(series)])

    def totals(self, period: str, quantiles: Sequence[float]) -> pl.DataFrame:
        """Over each series' periods within each week, month or the like. `periods` says how many those were."""
        asks, outline, level = self.asks, self.history.outline, self.model.goal.level
        times = self.history.panel.times(outline)
        length = span_of(period, outline.clock.is_dated)
        spans = length.periods(times)[0] if length else np.zeros(len(times), np.int64)
        rows = np.flatnonzero((np.diff(asks.views, prepend=-1) != 0) | (np.diff(asks.steps, prepend=-1) != 0))
        views, steps = asks.views[rows], asks.steps[rows]
        starts = np.flatnonzero(
            (np.diff(views, prepend=-1) != 0) | (np.diff(spans[asks.targets[rows]], prepend=0) != 0)
        )
        named = [("prediction", level or 0.5), *_levels(quantiles)]
        places, draws, parts = (
            [min(int(each * PATHS), PATHS - 1) for _, each in named],
            self.fan.draws(outline.horizon),
            [],
        )
        stops = np.append(starts[1:], len(rows))
        for some in np.split(np.arange(len(starts)), np.flatnonzero(np.diff(stops * PATHS // PATH_CELLS)) + 1):
            span = slice(starts[some[0]], stops[some[-1]])
            sums = np.add.reduceat(self.fan.paths(rows[span], steps[span], draws), starts[some] - span.start)
            parts.append(np.sort(sums, axis=1)[:, places])
        columns = dict(zip((name for name, _ in named), np.concatenate(parts).T, strict=True))
        if level is None:  # means do add up
            columns["prediction"] = np.add.reduceat(self.fan.forecasts[rows], starts)
        series, firsts = asks.of_series[rows[starts]], times[asks.targets[rows[starts]]]
        answers = [pl.Series("periods", stops - starts), *(pl.Series(*each) for each in columns.items())]
        return named_answers(
            [*self._keys(series), outline.clock.written(firsts)], [*answers, self._notes().gather(series)]
        )

    def drawn(self) -> list[Drawn]:
        """The largest series, and a few others."""
        panel, asks, keys = self.history.panel, self.asks, self.history.keys
        sizes = np.bincount(asks.of_series, np.abs(self.fan.forecasts) + self.fan.widths, len(panel.origins))
        ranked = asks.series[np.argsort(-sizes[asks.series], kind="stable")]
        others = ranked[(np.array([0.1, 0.3, 0.5, 0.8]) * len(ranked)).astype(np.intp)]
        times, notes, found = panel.times(self.history.outline), self._notes(), list[Drawn]()
        bands = [(self.fan.quantile(low), self.fan.quantile(1 - low)) for low in (INTERVAL[0], 0.25)]
        shown = min(max(4 * self.history.outline.horizon, 3 * self.history.outline.short_season, 36), 600)
        for series in list(dict.fromkeys([*ranked[:5].tolist(), *others.tolist()])):
            rows, origin = np.flatnonzero(asks.of_series == series), panel.origins[series]
            past = np.arange(max(origin + 1 - shown * (1 if found else 2), 0), origin + 1)
            past = past[~np.isnan(panel.values[series, past]) & ~panel.is_new[series]]
            found.append(
                Drawn(
                    key_words(keys, keys.names, series) or self.history.outline.target.name,
                    Line(times[past], panel.values[series, past]),
                    Line(times[asks.targets[rows]], self.fan.forecasts[rows]),
                    tuple((low[rows], high[rows]) for low, high in bands),
                    tuple(self._backtests(series, times, past.min(initial=origin))),
                    (notes[series] or "").capitalize(),
                )
            )
        return found

    def _backtests(self, series: int, times: np.ndarray, first: int) -> Iterator[Line]:
        """The latest that do not overlap."""
        if not (tests := self.backtested):
            return
        own, end = np.flatnonzero(tests.series == series), np.inf
        for origin in np.unique(tests.origins[own])[::-1]:
            rows = own[tests.origins[own] == origin]
            if origin >= first and tests.columns[rows].max() <= end:
                end = origin
                yield Line(times[tests.columns[rows]], tests.forecasts[rows])

    def _keys(self, series: np.ndarray) -> list[pl.Series]:
        return [echoed(name, gathered(cells, series)) for name, cells in self.history.keys.columns.items()]

    def _notes(self) -> pl.Series:
        """For each series."""
        panel, outline = self.history.panel, self.history.outline
        notes: list[str | None] = [None] * len(panel.origins)
        is_active = np.nan_to_num(panel.values) != 0 if outline.absent == ZERO else ~np.isnan(panel.values)
        lasts = last_where(is_active)[:, -1]
        quiet = panel.origins - lasts
        # Long beside the series' own usual wait, so that sparse demand is not taken for an end.
        usual = (lasts - is_active.argmax(axis=1) + 1) / np.maximum(is_active.sum(axis=1), 1)
        times = panel.times(outline)
        for at in np.flatnonzero((lasts >= 0) & (quiet > np.maximum(5 * usual, max(outline.short_season, 6)))):
            notes[at] = f"may have ended: no row since {outline.clock.words(times[lasts[at]])}"
        for at in np.flatnonzero((~np.isnan(panel.values)).sum(axis=1) < FEW_VALUES):
            notes[at] = notes[at] or "the history is very short"
        for at in np.flatnonzero(panel.is_new):
            notes[at] = "no history, so it follows a similar series"
        return pl.Series("notes", notes, pl.String)


def outlook_of(model: ForecastModel, history: History, threads: int) -> Outlook:
    asks, order = asks_of(history)
    return Outlook(model, history, asks, order, model.fan(history.panel, asks, threads))


def span_of(total: str, is_dated: bool) -> Frequency | None:
    """None for the whole horizon."""
    return None if total.strip().lower() == WHOLE else stated_frequency(total, is_dated, '--total is "horizon", or it')


def _levels(quantiles: Sequence[float]) -> list[tuple[str, float]]:
    return [("lower", INTERVAL[0]), ("upper", INTERVAL[1]), *((f"quantile_{each:.10g}", each) for each in quantiles)]


def evaluate(model: ForecastModel, data: Any, history: Any, options: ReadOptions) -> Evaluation:
    """`data` are later rows, with their true values."""
    outlook = outlook_of(model, later_history(history, data, model.outline, options), usable_cores())
    future, outline, asks = outlook.history.future, model.outline, outlook.asks
    assert future
    truth = read_as_before(future.raw, options, [outline.target]).values[outline.target.name]
    cells = pl.DataFrame({"view": asks.views, "step": asks.steps, "truth": truth[outlook.order]}, nan_to_null=True)
    ways = {"sum": pl.col("truth").sum(), "last": pl.col("truth").last()}
    periods = cells.with_row_index().drop_nulls().group_by("view", "step", maintain_order=True)
    known, truth = (
        periods.agg(pl.col("index").first(), ways.get(outline.combine or "", pl.col("truth").mean()))[:, 2:]
        .to_numpy()
        .T
    )
    if not len(known := known.astype(np.intp)):
        raise InputError(
            f"{future.raw.title} has no value of {quote(outline.target.name)}, so there is nothing to score."
        )
    rows = describe(outlook.history.panel, asks, outline, model.goal.level, usable_cores()).take(known)
    tested = Tested(rows, truth, *(each[known] for each in (asks.of_series, asks.views, asks.steps, asks.targets)))
    fan = Fan(model.doubt, *(each[known] for each in outlook.fan.arrays))
    notes = ["Only the rows that were given are scored. Add rows of 0 for the periods without one."] * bool(
        outline.absent == ZERO and truth.all()
    )
    return replace(evaluated(tested, fan, model.goal, outline)[0], notes=(*outlook.history.notes, *notes))
