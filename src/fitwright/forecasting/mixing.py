"""The blend of rules and learners.

Its weights add up to 1, unlike those of a table's blend: the future often lies beyond all that was seen, where a
weight fitted to shrink the backtests would be a bias.
"""

from dataclasses import dataclass

import numpy as np

from fitwright.forecasting.describing import Described
from fitwright.forecasting.goal import Goal
from fitwright.forecasting.rules import NAIVE

ROUNDS, BAGS = 10, 6
MOST_ROWS = 12_000
LEAST_WEIGHT = 0.03
SMALL_COUNTS = 30  # above this a rounding gains nothing


@dataclass(frozen=True)
class Mix:
    """The members are the rules, and then the learners' own blend if there is one."""

    weights: np.ndarray
    margins: np.ndarray  # for each member, the safety stock that it needs, in usual errors
    rounds: bool = False

    def members(self, rows: Described, learned: np.ndarray | None) -> np.ndarray:
        """(forecasts, members)"""
        return _floored(_plain(rows, learned) + rows.noise[:, None] * self.margins, rows)

    def forecasts(self, rows: Described, learned: np.ndarray | None) -> np.ndarray:
        members, total = self.members(rows, learned), np.zeros(len(rows.noise))
        for at in np.flatnonzero(self.weights):
            total += self.weights[at] * members[:, at]
        return np.rint(total) if self.rounds else total


def _plain(rows: Described, learned: np.ndarray | None) -> np.ndarray:
    return rows.rules if learned is None else np.column_stack([rows.rules, learned])


def _floored(members: np.ndarray, rows: Described) -> np.ndarray:
    return np.where(rows.is_nonnegative[:, None], np.maximum(members, 0), members)


def prior_mix(rows: Described) -> Mix:
    """For a history too short to test anything on."""
    weights = np.array([name == NAIVE or name.startswith("recent") for name in rows.rule_names], np.float64)
    return Mix(weights / weights.sum(), np.zeros(len(weights)))


def fit_mix(
    rows: Described, learned: np.ndarray | None, truth: np.ndarray, blocks: np.ndarray, goal: Goal, is_whole: bool
) -> Mix:
    """`blocks` are stretches of time, each of which may favour another member by luck."""
    random = np.random.default_rng(0)
    if len(truth) > MOST_ROWS:
        some = random.choice(len(truth), MOST_ROWS, replace=False)
        rows, learned, truth, blocks = (
            rows.take(some),
            None if learned is None else learned[some],
            truth[some],
            blocks[some],
        )
    plain, masses = _plain(rows, learned), goal.weights(rows.noise, rows.scale)
    margins = np.zeros(plain.shape[1])
    for at in range(len(rows.rule_names)) if goal.level not in (None, 0.5) else ():
        margins[at] = goal.best_constant((truth - plain[:, at]) / rows.noise, masses * rows.noise)
    errors = (Mix(margins, margins).members(rows, learned) - truth[:, None]).T
    errors = (errors / (np.abs(errors).max() or 1.0)).astype(np.float32, order="C")

    luck = random.exponential(size=(BAGS, blocks.max() + 1))
    weights = np.mean([_greedy(errors, masses * each[blocks], goal) for each in luck], axis=0)
    weights *= weights >= LEAST_WEIGHT
    smooth, whole = (Mix(weights / weights.sum(), margins, rounds) for rounds in (False, True))
    if not is_whole or goal.level is None:
        return smooth
    before, after = (masses @ goal.losses(each.forecasts(rows, learned) - truth) for each in (smooth, whole))
    return whole if after <= 1.001 * before else smooth


def _greedy(errors: np.ndarray, masses: np.ndarray, goal: Goal) -> np.ndarray:
    """Adds whichever member helps most, again and again."""
    counts, total, masses = np.zeros(len(errors)), np.zeros(errors.shape[1], np.float32), masses / masses.sum()
    for _ in range(ROUNDS):
        best = int(np.argmin(goal.losses(total + errors) @ masses.astype(np.float32)))
        counts[best] += 1
        total += errors[best]
    return counts / ROUNDS
