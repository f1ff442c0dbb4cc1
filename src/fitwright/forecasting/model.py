"""A model that forecasts from any history of its kind. It holds none."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from fitwright.features.step import require, shaped
from fitwright.forecasting.describing import Described, Describer
from fitwright.forecasting.doubt import Doubt, Fan
from fitwright.forecasting.goal import Goal
from fitwright.forecasting.mixing import Mix
from fitwright.forecasting.outline import MOST_HORIZON, MOST_SEASON, Outline, Question
from fitwright.forecasting.panel import Asks, Panel
from fitwright.model.blend import Blend
from fitwright.model.record import Entry, Evaluation
from fitwright.problem.problem import Budget

NEW_SERIES_DOUBT = 3.0  # times the width


@dataclass(frozen=True)
class Step:
    """How the backtests went, so many periods ahead."""

    ahead: int
    value: float
    baseline: float
    coverage: float


@dataclass(frozen=True)
class ForecastRecord:
    version: str
    question: Question
    budget: Budget
    series: int
    rows: int
    forecasts: int  # that were asked for with the fit
    seconds: float
    origins: int  # of the backtests
    estimate: Evaluation
    leaderboard: tuple[Entry, ...]
    steps: tuple[Step, ...]
    left_out: dict[str, str]


@dataclass(frozen=True, eq=False)
class ForecastModel:
    kind: ClassVar[str] = "forecast"
    outline: Outline
    goal: Goal
    columns: tuple[str, ...]  # that the learners read
    rules: tuple[str, ...]
    blend: Blend | None
    mix: Mix
    doubt: Doubt
    record: ForecastRecord
    unit: float = 1.0  # of the blend's scores

    def fan(self, panel: Panel, asks: Asks, threads: int) -> Fan:
        """A part at a time, so that the learners' columns never exist for all forecasts at once."""
        describer = Describer(panel, self.outline, self.goal.level)

        def of_part(part: Asks) -> Fan:
            return self.fan_of(describer.part(part), part.steps, panel.is_new[part.of_series])

        fans = describer.each(asks, of_part, threads)
        return Fan(self.doubt, *(np.concatenate(parts) for parts in zip(*(each.arrays for each in fans), strict=True)))

    def fan_of(self, rows: Described, steps: np.ndarray, is_new: np.ndarray) -> Fan:
        require(rows.names == self.columns, rows.rule_names == self.rules)
        learned = rows.values_of(self.unit * self.blend.in_blocks(rows.matrix.values)[:, 0]) if self.blend else None
        fan = self.doubt.around(rows, steps, self.mix.forecasts(rows, learned))
        return replace(fan, widths=fan.widths * np.where(is_new, NEW_SERIES_DOUBT, 1))

    def check(self) -> None:
        """Raises ValueError unless every part is safe to apply."""
        outline, members = self.outline, len(self.rules) + bool(self.blend)
        require(0 < outline.horizon <= MOST_HORIZON, all(1 < each <= MOST_SEASON for each in outline.seasons))
        require(shaped(self.mix.weights, np.float64, members), shaped(self.mix.margins, np.float64, members))
        require(self.goal.under > 0, self.goal.over > 0, {name for name, _ in outline.peers} <= set(outline.key))
        self.doubt.check()
        if self.blend:
            self.blend.widths(len(self.columns), 1)
