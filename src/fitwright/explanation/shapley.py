"""Shapley values: each column's fair share of the way from the reference rows' mean answer to a row's own.

Columns are swapped from a reference row to the row, one at a time, and each is credited with the change that it
makes. Every order adds up to the whole way. An order together with its reverse is exact for effects of one or two
columns, and each reference row gets orders of its own, so that their errors cancel.
"""

from dataclasses import dataclass
from functools import cached_property
from math import comb

import numpy as np

from fitwright.explanation.probe import Probe

ROW_NANOSECONDS = 4.4e7  # of estimated work, were a row to differ from the reference in every column
MOST_ORDERS = 64  # for each reference row, at an effort of 1
STAND_IN_ORDERS = 16  # for each real one
MOST_STAND_IN_STEPS = 8_000_000  # beyond it, they would take too much memory
ALWAYS_EXACT = 6  # columns
MOST_EXACT = 16
MOST_ANSWERS = 50_000  # at once


@dataclass(frozen=True, eq=False)
class Shapley:
    probe: Probe
    reference: np.ndarray
    effort: float = 1.0  # 0 for the least

    @cached_property
    def _starts(self) -> np.ndarray:
        return self.probe.values(self.reference)

    @property
    def baselines(self) -> np.ndarray:
        """For each output."""
        return self._starts.mean(axis=0)

    @cached_property
    def _orders_each(self) -> int:
        affordable = ROW_NANOSECONDS / self.probe.nanoseconds / len(self.reference) / max(len(self.probe.used), 1)
        return 2 * max(int(np.clip(affordable, 2, MOST_ORDERS) * self.effort / 2), 1)

    @property
    def is_exact(self) -> bool:
        count = len(self.probe.used)
        return count <= ALWAYS_EXACT or (count <= MOST_EXACT and 2**count <= self._orders_each * count)

    @property
    def answers_a_row(self) -> int:
        """The most that the model is asked for."""
        count = len(self.probe.used)
        return len(self.reference) * (2**count if self.is_exact else self._orders_each * count)

    def contributions(self, cells: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        """For each row, to its one of the `outputs`. Shaped like `cells`."""
        found = np.zeros(cells.shape)
        step = max(min(self.probe.block_rows, MOST_ANSWERS) // max(self.answers_a_row, 1), 1)
        share = self._exact if self.is_exact else self._sampled
        for start in range(0, len(cells) if self.probe.used else 0, step):
            rows = slice(start, start + step)
            found[rows, self.probe.used] = share(cells[rows], outputs[rows])
        return found

    def _mixed(self, cells: np.ndarray, outputs: np.ndarray, *picks: np.ndarray, places: np.ndarray) -> np.ndarray:
        """Answers for mixtures. Each takes from its row the columns whose place in its order is up to its step."""
        values = []
        for start in range(0, len(picks[0]), self.probe.block_rows):
            rows, others, orders, steps = (each[start : start + self.probe.block_rows] for each in picks)
            mixed = np.where(places[orders] <= steps[:, None], cells[rows], self.reference[others])
            values.append(self.probe.values(mixed)[np.arange(len(rows)), outputs[rows]])
        return np.concatenate(values) if values else np.zeros(0)

    def _places(self, of_used: np.ndarray) -> np.ndarray:
        places = np.zeros((len(of_used), len(self.probe.columns)), np.int32)
        places[:, self.probe.used] = of_used
        return places

    @cached_property
    def _subsets(self) -> tuple[np.ndarray, np.ndarray]:
        """As orders in which the members come first, and what each subset's answer adds to each column."""
        count = len(self.probe.used)
        inside = (np.arange(2**count)[:, None] >> np.arange(count)) & 1
        by_others = np.array([1 / (count * comb(count - 1, others)) for others in range(count)])
        return self._places(1 - inside), (2 * inside - 1) * by_others[inside.sum(axis=1, keepdims=True) - inside]

    def _exact(self, cells: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        places, shares = self._subsets
        shape = len(cells), len(self.reference), len(places)
        picks = np.indices(shape).reshape(3, -1)
        values = self._mixed(cells, outputs, *picks, np.zeros_like(picks[0]), places=places)
        return np.einsum("rs,sc->rc", values.reshape(shape).mean(axis=1), shares)

    @cached_property
    def _orders(self) -> tuple[np.ndarray, np.ndarray]:
        """Shaped (orders for each, reference rows, steps); and each column's place in each of those."""
        orders = _paired_orders(self._orders_each * len(self.reference), len(self.probe.used), seed=0)
        places = self._places(orders.argsort(axis=1))
        return orders.reshape(self._orders_each, len(self.reference), -1), places

    def _sampled(self, cells: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        orders, ways = self._orders[0], self._ways(cells, outputs)
        shares = _credited(ways, orders).mean(axis=(1, 2))
        if not self.probe.model.meaning.target.labels or STAND_IN_ORDERS * self.answers_a_row > MOST_STAND_IN_STEPS:
            return shares
        # Most of the error comes from the bend of probabilities. A stand-in that adds up in log-odds has the same
        # bend and costs next to nothing, so its own error in these orders can be measured, and taken off.
        chances = np.clip(ways, 1e-12, 1 - 1e-12)
        odds = np.log(chances / (1 - chances))
        starts, effects = odds[:, :1, :, :1], _credited(odds, orders).mean(axis=1, keepdims=True)

        def of_stand_in(some: np.ndarray) -> np.ndarray:
            steps = np.take_along_axis(effects, some[None], axis=3).cumsum(axis=3)
            sums = starts + np.concatenate([np.zeros_like(steps[..., :1]), steps], axis=3)
            return _credited(0.5 * np.tanh(0.5 * sums), some).mean(axis=(1, 2))

        return shares + of_stand_in(self._many_orders) - of_stand_in(orders)

    @cached_property
    def _many_orders(self) -> np.ndarray:
        shape = self._orders[0].shape
        return _paired_orders(STAND_IN_ORDERS * shape[0] * shape[1], shape[2], seed=1).reshape(-1, *shape[1:])

    def _ways(self, cells: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        """The answers before the first swap and after each: (rows, orders for each, reference rows, 1 + steps)."""
        orders, places = self._orders
        mine, theirs = cells[:, None, self.probe.used], self.reference[:, self.probe.used]
        differs = (mine != theirs) & ~(np.isnan(mine) & np.isnan(theirs))
        changes = np.take_along_axis(differs[:, None], orders[None], axis=3)
        # Swapping a value for an equal one changes nothing, and the last change always gives the row itself.
        done = changes.cumsum(axis=3)
        is_whole = done == done[..., -1:]
        rows, turns, others, steps = np.nonzero(changes & ~is_whole)
        ways = np.empty((*changes.shape[:3], 1 + changes.shape[3]))
        ways[..., 0] = self._starts.T[outputs][:, None]
        picks = rows, others, turns * len(self.reference) + others, steps
        ways[rows, turns, others, 1 + steps] = self._mixed(cells, outputs, *picks, places=places)
        latest = np.maximum.accumulate(changes * np.arange(1, ways.shape[3]), axis=3)
        own = self.probe.values(cells)[np.arange(len(cells)), outputs]
        ways[..., 1:] = np.where(is_whole & (done > 0), own[:, None, None, None], np.take_along_axis(ways, latest, 3))
        return ways


def _paired_orders(count: int, columns: int, seed: int) -> np.ndarray:
    """The second half reverses the first."""
    forward = np.random.default_rng(seed).random((count // 2, columns)).argsort(axis=1)
    return np.concatenate([forward, forward[:, ::-1]])


def _credited(ways: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """The change at each step, in the place of the column that made it."""
    credits = np.empty((len(ways), *orders.shape))
    np.put_along_axis(credits, orders[None], np.diff(ways, axis=3), axis=3)
    return credits
