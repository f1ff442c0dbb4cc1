"""A forecaster as a page: history, backtests and fans."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fitwright.data.spelling import counted
from fitwright.forecasting.clock import Clock
from fitwright.forecasting.drawn import Drawn
from fitwright.forecasting.model import ForecastModel
from fitwright.reports import forecast as told
from fitwright.reports.findings import without_cells
from fitwright.reports.pages.charts import Series, level, plot
from fitwright.reports.pages.page import Block, Figure, Figures, Grid, Page, Points, Text, Tile, sections
from fitwright.reports.pages.scales import Scale
from fitwright.reports.words import Finding, number, percent, shortened, title

_TICKS = [("h", 6), *(("D", each) for each in (1, 3, 7, 14)), *(("M", each) for each in (1, 2, 3, 6))]
_TICKS += [("Y", each) for each in (1, 2, 5, 10, 20, 50, 1000)]


def forecast_page(model: ForecastModel, drawn: Sequence[Drawn], findings: list[Finding], notes: Sequence[str]) -> Page:
    record, outline = model.record, model.outline
    estimate, name = record.estimate, title(record.estimate.score.criterion)
    tiles = [Tile("series", f"{record.series:,}", f"from {counted(record.rows, 'row')}")]
    if estimate.rows:
        best = estimate.comparisons[0]
        tiles += [
            Tile(name, number(estimate.score.value), f"in {estimate.rows:,} backtests"),
            Tile(best.baseline, number(best.value), "on the same rows"),
            Tile("inside the 90% interval", percent(estimate.metrics["interval_coverage"] or 0), "of the backtests"),
        ]
    remarks = [*told.reading_lines(model), *map(without_cells, notes)]
    parts = sections(
        forecasts=_forecasts(drawn, model),
        backtests=_backtests(model) if estimate.rows else (),
        notes=[Points(remarks)] * bool(remarks),
    )
    heading = f"Forecast of {shortened(outline.target.name)}"
    return Page(heading, told.subject(model), told.expectation(model), tiles, "Findings", findings, "", parts, "")


def _forecasts(drawn: Sequence[Drawn], model: ForecastModel) -> Iterator[Block]:
    if not drawn:
        return
    aim = " It lies above or below the middle, as the costs ask." * (model.goal.level not in (None, 0.5))
    some = " These are the largest series, and some of middling and small size." * (len(drawn) > 6)
    yield Text(f"The bands hold half and 90% of what may come, and the line in them is the prediction.{aim}{some}")
    yield Figures([_fan(each, model, is_wide=at == 0) for at, each in enumerate(drawn)], is_roomy=True)


def _fan(drawn: Drawn, model: ForecastModel, is_wide: bool) -> Figure:
    ahead, past = drawn.forecast, drawn.history
    kind = "line" if len(ahead.times) > 1 else "marked"
    series = [Series("band", ahead.times, ahead.values, colour=1, low=low, high=high) for low, high in drawn.bands]
    series.append(Series("solid", past.times, past.values, "history"))
    series += [
        Series("solid", each.times, each.values, "backtests" * (not at), 2) for at, each in enumerate(drawn.backtests)
    ]
    series.append(Series("solid" if kind == "line" else "dots", ahead.times, ahead.values, "forecast", 1))
    ends = (past.times[0] if len(past.times) else ahead.times[0]), ahead.times[-1]
    chart = plot(_time_scale(model.outline.clock, *ends), Scale(), *series, height=260 if is_wide else 190)
    return Figure(shortened(drawn.title, 100), drawn.note, chart, is_wide=is_wide)


def _time_scale(clock: Clock, first: float, last: float) -> Scale:
    if not clock.is_dated:
        return Scale(clock.column.name)
    for unit, step in _TICKS:
        low, high = np.array([first, last]).astype("M8[s]").astype(f"M8[{unit}]").astype(np.int64)
        if (high - low) / step < (3 if unit in "hD" else 4.5):
            break
    marks = np.arange(low - low % step, high + 1, step).astype(f"M8[{unit}]")
    texts = [str(each).replace("T", " ") + ":00" * (unit == "h") for each in marks]
    texts = [each[5:] for each in texts] if unit == "h" else texts
    return Scale(ticks=list(zip(marks.astype("M8[s]").astype(np.float64).tolist(), texts, strict=True)))


def _backtests(model: ForecastModel) -> Iterator[Block]:
    record, steps = model.record, model.record.steps
    name, ahead = title(record.estimate.score.criterion), [each.ahead for each in steps]
    kind: Any = "marked" if len(steps) <= 30 else "line"
    along = Scale(
        f"{model.outline.frequency.noun}s ahead", ticks=[(each, str(each)) for each in ahead] if ahead[-1] < 6 else None
    )
    yield Text(
        f"From each of {counted(record.origins, 'earlier origin')}, every method forecast what followed, knowing only "
        "what came before. The blend's score allows for the choice of its weights."
    )
    losses = plot(
        along,
        Scale(name, spans=[0]),
        Series(kind, ahead, [each.value for each in steps], "blend"),
        Series(kind, ahead, [each.baseline for each in steps], record.estimate.comparisons[0].baseline, 1),
    )
    shares = Series(kind, ahead, [each.coverage for each in steps])
    coverage = plot(along, Scale(is_share=True, spans=[0.7, 1]), shares, level(0.9))
    yield Figures(
        [
            Figure("Error by step", "Lower is better.", losses),
            Figure("Inside the 90% interval", "Counts that are mostly 0 fall inside more often.", coverage),
        ],
        is_roomy=True,
    )
    yield Grid(told.leaderboard_rows(model, 40))
