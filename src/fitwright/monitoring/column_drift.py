"""How one column's new values differ from its portrait: in their spread, their gaps and their categories."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from fitwright.data.describing import BLANK, COMMON_ROWS, COMMON_SHARE, Speller, measure
from fitwright.data.levels import is_harmless
from fitwright.data.spelling import listing, quote
from fitwright.data.table import Column, Kind
from fitwright.diagnosis.two_samples import chance_of, chance_of_rise, coarsened, most_changed
from fitwright.model.portrait import Histogram

FEWEST_ROWS = 30
LEAST_SIZE, LEAST_SURGE = 0.03, 0.005
SHOWN_STRETCHES, SHOWN_LEVELS = 5, 6
SURGE = 3  # a share that grows this many times over matters as soon as a gap would
DRIFTED, STEADY, SLIGHT, TOO_LITTLE = "drifted", "steady", "slight", "too little data"


@dataclass(frozen=True)
class Change:
    kind: Literal["values", "gaps", "new_categories"]
    size: float  # the share of rows that would have to change for the samples to agree
    p_value: float
    where: str
    before: float  # the share of rows that were there
    after: float

    @property
    def matters(self) -> bool:
        """With very many rows, any trifle is sure."""
        return self.size >= (LEAST_SIZE if self.kind == "values" and self.after < SURGE * self.before else LEAST_SURGE)


@dataclass(frozen=True)
class Share:
    """Of the rows, for drawing."""

    where: str
    before: float
    after: float


@dataclass(frozen=True)
class ColumnDrift:
    column: str
    status: str
    distance: float | None  # the size of its largest change
    p_value: float | None
    changes: tuple[Change, ...]
    note: str = ""
    shares: tuple[Share, ...] = ()
    reliance: float | None = None  # its share of what moves the model's answers

    def judged(self, p_value: float, level: float, least: float = 0.0) -> ColumnDrift:
        """With its p-value corrected for the other tests. Only the changes that are sure and that matter stay."""
        assert self.p_value is not None
        factor = len(self.changes) * (p_value / self.p_value if self.p_value else 1)
        changes = tuple(
            replace(each, p_value=min(each.p_value * factor, 1.0))
            for each in sorted(self.changes, key=lambda each: -each.size)
            if each.p_value * factor < level and each.matters and each.size >= least
        )
        status = DRIFTED if changes else SLIGHT if p_value < level and self.status == STEADY else self.status
        return replace(self, status=status, p_value=p_value, changes=changes)


@dataclass(frozen=True)
class NewColumn:
    column: Column
    values: np.ndarray  # a category that training lacked is NaN here, as a gap is
    unseen: Counter[str]
    speller: Speller

    def against(self, old: Histogram) -> ColumnDrift:
        """Its p-value allows for its own tests, and not yet for those of other columns."""
        table, strangers = np.array([old.counts, old.counted(self.values)], np.float64), self.unseen.total()
        table[1, -1] -= strangers
        sizes, filled = np.array([old.counts.sum(), len(self.values)], np.float64), table[:, :-1]
        if sizes.min() < FEWEST_ROWS:
            return ColumnDrift(self.column.name, TOO_LITTLE, None, None, (), f"Under {FEWEST_ROWS} rows.")
        changes, note = [], self._lack(filled, strangers)
        if (gaps := table[:, -1]).any() and (gaps < sizes).any():
            chance = chance_of(np.column_stack([gaps, sizes - gaps]) / old.clumping, False)
            before, after = (gaps / sizes).tolist()
            changes.append(Change("gaps", abs(after - before), chance, BLANK, before, after))
        if strangers:
            changes.append(self._strangers(old, sizes))
        if filled.sum(axis=1).min() >= FEWEST_ROWS and filled.any(axis=0).sum() > 1:
            changes.append(self._values(old, filled))
        p_value = min(len(changes) * min(each.p_value for each in changes), 1.0) if changes else None
        distance = max((each.size for each in changes), default=None)
        shares = self._shares(old, table, sizes)
        return ColumnDrift(
            self.column.name, TOO_LITTLE if note else STEADY, distance, p_value, tuple(changes), note, shares
        )

    def _lack(self, filled: np.ndarray, strangers: int) -> str:
        if not filled[1].sum() + strangers:
            return "It is empty: too little data to compare its values."
        if filled.sum(axis=1).min() < FEWEST_ROWS:
            return f"Under {FEWEST_ROWS} cells hold a known value: too little data to compare them."
        is_constant = np.nanmin(self.values) == np.nanmax(self.values) and not strangers
        return "It is constant: too little data to compare its spread or its links." * bool(is_constant)

    def _strangers(self, old: Histogram, sizes: np.ndarray) -> Change:
        # Levels that training met once or twice show how often a new one turns up by chance.
        rare = float(np.isin(old.counts[:-1], (1, 2)).sum()) + max(self.column.level_count - old.gap, 0)
        rare += np.count_nonzero((old.counts[:-1] > 2) & (old.counts[:-1] <= 2 * old.clumping)) * old.clumping
        chance = float(chance_of_rise(rare / old.clumping, self.unseen.total() / old.clumping, *sizes))
        common = max(COMMON_ROWS, COMMON_SHARE * sizes[1])  # a rarer one may identify someone
        named = [text for text, rows in self.unseen.most_common(3) if rows >= common and is_harmless(text)]
        where = "a category that training lacked" + (f" (such as {listing(named)})" if named else "")
        share = self.unseen.total() / sizes[1]
        return Change("new_categories", share, chance, where, 0.0, share)

    def _values(self, old: Histogram, filled: np.ndarray) -> Change:
        shares = filled / filled.sum(axis=1, keepdims=True)
        change = shares[1] - shares[0]
        first, last = most_changed(change, old.is_ordered)
        surges = np.where((shares[1] >= SURGE * shares[0]) & (filled[1] >= 5), change, 0)
        if surges.max() > change[first : last + 1].sum() - LEAST_SIZE and surges.max() >= LEAST_SURGE:
            first = last = int(surges.argmax())
        before, after = shares[:, first : last + 1].sum(axis=1).tolist()
        pooled = coarsened(filled, old.is_ordered) / filled.sum(axis=1, keepdims=True)
        size = after - before if old.is_ordered else max(float(np.abs(pooled[1] - pooled[0]).sum() / 2), after - before)
        chance = chance_of(filled / old.clumping, old.is_ordered)
        where = self._label(old, first, last) if old.is_ordered else quote(self._label(old, first, last))
        return Change("values", size, chance, where, before, after)

    def _label(self, old: Histogram, first: int, last: int) -> str:
        column = self.column
        if not old.is_ordered:
            return self.speller.value(column, self.values, first)
        low, high = (old.cuts[at] if 0 <= at < len(old.cuts) else None for at in (first - 1, last))
        if column.whole:  # no row lies on a cut, so the whole numbers inside say the same more plainly
            low, high = None if low is None else np.ceil(low), None if high is None else np.ceil(high) - 1
        span = old.cuts[-1] / 2 - old.cuts[0] / 2
        digits = int(np.clip(3 + np.log10(np.abs(old.cuts).max() / span), 4, 6))  # enough to tell its stretches apart
        ends = [measure(column, each, digits) for each in (low, high) if each is not None]
        if len(ends) == 2:
            return ends[0] if ends[0] == ends[1] else f"{ends[0]} to {ends[1]}"
        less, more = ("earlier", "later") if column.kind is Kind.TIME else ("less", "more")
        return f"{ends[0]} or {less if low is None else more}"

    def _shares(self, old: Histogram, table: np.ndarray, sizes: np.ndarray) -> tuple[Share, ...]:
        filled = table[:, :-1] / sizes[:, None]
        if old.is_ordered:
            below = (np.cumsum(filled[0]) - filled[0] / 2) / (filled[0].sum() or 1)
            pools = np.minimum(below * SHOWN_STRETCHES // 1, SHOWN_STRETCHES - 1)
            pools[0], pools[-1] = pools[0] - (filled[1, 0] > 0.02), pools[-1] + (filled[1, -1] > 0.02)
            runs = [np.flatnonzero(pools == pool)[[0, -1]].tolist() for pool in np.unique(pools)]
            runs = [run for run in runs if run != [0, len(pools) - 1]]
        else:
            runs = [[at, at] for at in np.argsort(-filled.max(axis=0), kind="stable")[:SHOWN_LEVELS].tolist()]
        bins: list[tuple[Any, ...]] = [
            (self._label(old, *run), *filled[:, run[0] : run[1] + 1].sum(axis=1).tolist()) for run in runs
        ]
        bins += [("new categories", 0.0, self.unseen.total() / sizes[1]), (BLANK, *(table[:, -1] / sizes).tolist())]
        return tuple(Share(*each) for each in bins if max(each[1:]) >= LEAST_SURGE)
