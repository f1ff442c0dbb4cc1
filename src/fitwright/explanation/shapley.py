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

ROW_NANOSECONDS = 8e6  # estimated work for one row, at an effort of 1
MOST_ORDERS = 64  # for each reference row, at an effort of 1
ALWAYS_EXACT = 6  # columns
MOST_EXACT = 16


@dataclass(frozen=True, eq=False)
class Shapley:
    probe: Probe
    reference: np.ndarray
    effort: float = 1.0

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
        step, share = (
            max(self.probe.block_rows // self.answers_a_row, 1),
            self._exact if self.is_exact else self._sampled,
        )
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
    def _orders(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The reference row of each, its columns in turn, and each column's place."""
        pairs = len(self.reference) * self._orders_each // 2
        forward = np.random.default_rng(0).random((pairs, len(self.probe.used))).argsort(axis=1)
        orders = np.concatenate([forward, forward[:, ::-1]])
        return np.arange(2 * pairs) % len(self.reference), orders, self._places(orders.argsort(axis=1))

    def _sampled(self, cells: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        others, orders, places = self._orders
        mine, theirs = cells[:, None, self.probe.used], self.reference[:, self.probe.used]
        # Swapping a value for an equal one changes nothing, and the last swap always gives the row itself.
        differs = (mine != theirs) & ~(np.isnan(mine) & np.isnan(theirs))
        rows, paths, steps = np.nonzero(differs[:, others[:, None], orders])
        is_first = np.diff(rows * len(orders) + paths, prepend=-1) > 0
        inner = ~np.roll(is_first, -1)
        values = self.probe.values(cells)[rows, outputs[rows]]
        picks = (each[inner] for each in (rows, others[paths], paths, steps))
        values[inner] = self._mixed(cells, outputs, *picks, places=places)
        gains = values - np.where(is_first, self._starts[others[paths], outputs[rows]], np.roll(values, 1))
        count = orders.shape[1]
        sums = np.bincount(rows * count + orders[paths, steps], gains, len(cells) * count)
        return sums.reshape(len(cells), count) / len(orders)
