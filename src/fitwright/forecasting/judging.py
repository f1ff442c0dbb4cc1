"""From the backtests to a blend, its doubt, and an honest score."""

from dataclasses import dataclass

import numpy as np

from fitwright.evaluation.noise import Clusters
from fitwright.evaluation.scoring import finite
from fitwright.forecasting.describing import Described
from fitwright.forecasting.doubt import Doubt, Fan, fit_doubt
from fitwright.forecasting.goal import Goal
from fitwright.forecasting.mixing import Mix, fit_mix
from fitwright.forecasting.model import Step
from fitwright.forecasting.outline import Outline
from fitwright.forecasting.rules import NAIVE, seasonal_naive
from fitwright.model.record import Comparison, Evaluation, Score
from fitwright.problem.cases import Cases
from fitwright.problem.folds import stretches

BLOCKS = 4
FEW_SERIES = 8  # then origins stand in for them as the units of noise
MOST_STEPS = 60
INTERVAL = (0.05, 0.95)


@dataclass(frozen=True)
class Tested:
    """Forecasts whose truth is known."""

    rows: Described
    truth: np.ndarray
    series: np.ndarray
    views: np.ndarray
    steps: np.ndarray
    targets: np.ndarray  # their periods, on any one scale

    def loss(self, goal: Goal, forecasts: np.ndarray) -> np.ndarray:
        return goal.losses(forecasts - self.truth) * goal.weights(self.rows.noise, self.rows.scale)

    def value(self, goal: Goal, forecasts: np.ndarray) -> float | None:
        return finite(goal.shown(self.loss(goal, forecasts).mean()))


@dataclass(frozen=True)
class Chosen:
    mix: Mix
    doubt: Doubt
    fan: Fan  # of the backtests, each stretch of which was blended by the weights that the others gave


def choose(tested: Tested, learned: np.ndarray | None, goal: Goal, outline: Outline) -> Chosen:
    rows, truth = tested.rows, tested.truth
    spells = np.unique(stretches(tested.targets, 2 * BLOCKS), return_inverse=True)[1]

    def fitted(some: np.ndarray) -> Mix:
        theirs = None if learned is None else learned[some]
        return fit_mix(rows.take(some), theirs, truth[some], spells[some], goal, outline.target.whole)

    mix, honest = fitted(np.arange(len(truth))), np.empty(len(truth))
    for block in np.unique(spells // 2):
        inside = spells // 2 == block
        others = mix if inside.all() else fitted(np.flatnonzero(~inside))
        honest[inside] = others.forecasts(rows.take(inside), None if learned is None else learned[inside])
    # Forecasts of one value from several origins share most of their error, and so do neighbouring values.
    apart = len(np.unique(tested.series * (np.ptp(tested.targets) + 1) + tested.targets)) / 2
    doubt = fit_doubt(rows, tested.views, tested.steps, honest, truth, goal.level, apart)
    return Chosen(mix, doubt, doubt.around(rows, tested.steps, honest))


def baselines_of(rows: Described, outline: Outline) -> dict[str, np.ndarray]:
    names = [*map(seasonal_naive, outline.seasons)] or [NAIVE]
    return {name: rows.rules[:, rows.rule_names.index(name)] for name in names}


def evaluated(tested: Tested, fan: Fan, goal: Goal, outline: Outline) -> tuple[Evaluation, tuple[Step, ...]]:
    """The first comparison is with the best seasonal naive forecast."""
    groups = tested.series if len(np.unique(tested.series)) >= FEW_SERIES else tested.targets
    clusters = Clusters(Cases(tested.truth, groups=groups, times=tested.targets.astype(np.float64)))
    losses = tested.loss(goal, fan.forecasts)
    ours, comparisons = clusters.of_mean(mean := float(losses.mean()), losses - mean), []
    baselines = {name: tested.loss(goal, each) for name, each in baselines_of(tested.rows, outline).items()}
    for name in sorted(baselines, key=lambda name: baselines[name].mean()):
        their_mean = float(baselines[name].mean())
        gain = clusters.of_mean(their_mean, baselines[name] - their_mean) - ours
        margin = gain.margin + 1e-9 * their_mean
        outcome = "better" if gain.value > margin else "worse" if gain.value < -margin else "level"
        comparisons.append(
            Comparison(name, goal.shown(their_mean), outcome, gain.value if goal.name == "cost" else None)
        )
    # A loss has a long upper tail, so its interval is even on the logarithmic scale.
    factor = np.exp(min(ours.margin_ahead / mean, 20)) if mean > 0 else 1.0
    low, high = (goal.shown(each) if np.isfinite(ours.margin) else None for each in (mean / factor, mean * factor))

    errors = fan.forecasts - tested.truth
    is_inside = (fan.quantile(INTERVAL[0]) <= tested.truth) & (tested.truth <= fan.quantile(INTERVAL[1]))
    metrics = {"rmse": np.sqrt(np.mean(errors**2)), "mae": np.abs(errors).mean(), "bias": errors.mean()}
    metrics |= {"pinball": mean / (goal.under + goal.over)} if goal.name == "cost" else {}
    metrics["interval_coverage"] = is_inside.mean()
    evaluation = Evaluation(
        len(losses),
        Score(goal.name, goal.shown(mean), low, high),
        {name: finite(value) for name, value in metrics.items()},
        tuple(comparisons),
    )
    width = -(-int(tested.steps.max()) // MOST_STEPS)
    bins = (tested.steps - 1) // width
    counts = np.bincount(bins)
    ours_by, theirs_by, inside_by = (
        np.bincount(bins, each) / np.maximum(counts, 1)
        for each in (losses, baselines[comparisons[0].baseline], is_inside)
    )
    return evaluation, tuple(
        Step((at + 1) * width, goal.shown(ours_by[at]), goal.shown(theirs_by[at]), float(inside_by[at]))
        for at in np.flatnonzero(counts).tolist()
    )
