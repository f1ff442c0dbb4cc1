"""Kinds of rows on which the model does worse than on the rest, by more than the search for them would explain."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import entr, ndtri

from fitwright.diagnosis.bins import Bins
from fitwright.diagnosis.rates import FALSE_ALARMS, Rate, Rates
from fitwright.explanation.probe import Probe
from fitwright.explanation.sample import Sample, some_rows
from fitwright.model.meaning import Meaning
from fitwright.problem.cases import Answers, Cases
from fitwright.problem.chance_metrics import row_log_losses
from fitwright.problem.target import Task

MOST_ROWS, MOST_CELLS = 30_000, 1_000_000
FEWEST_ROWS, LARGEST_SHARE = 25, 0.5
LEAST_RATIO = 1.4  # of the slice's mean loss to that of the rest
KEPT_EDGE = 0.6  # of the gain over a guess that it has elsewhere, for a slice of classes to be merely harder
MOST_SLICES, BEAM = 4, 4
SURROGATE_COLUMNS = 20


@dataclass(frozen=True)
class Slice:
    conditions: tuple[tuple[str, str], ...]  # a column, and what it is
    inside: Rate
    outside: Rate


@dataclass(frozen=True)
class Slices:
    loss: str
    tried: int
    weak: tuple[Slice, ...]
    harder: tuple[Slice, ...]  # with more errors, though the model keeps most of its edge over a guess there


@dataclass(frozen=True)
class _Condition:
    column: int
    first: int
    last: int


def row_losses(probe: Probe, cases: Cases, answers: Answers) -> tuple[str, np.ndarray]:
    """Absolute errors, unlike squares, let no single row make a slice."""
    meaning = probe.model.meaning
    if meaning.target.labels:
        name, cells = "log_loss", np.minimum(row_log_losses(cases, answers), 10)
    else:
        truth = cases.truth.reshape(len(cases), -1)
        errors = np.abs(answers.values.reshape(len(cases), -1)[:, meaning.centres] - truth)
        name, cells = ("relative_error", probe.additive(errors)) if truth.shape[1] > 1 else ("mae", errors)
    return name, cells.reshape(len(cases), -1).mean(axis=1, where=True if cases.known is None else cases.known)


def weak_slices(probe: Probe, sample: Sample, ranked: Sequence[int]) -> Slices | None:
    """`ranked` has the columns, the strongest first."""
    if probe.model.meaning.task is Task.RANKING or len(sample) < 4 * FEWEST_ROWS or not ranked:
        return None
    rows = some_rows(len(sample), np.clip(MOST_CELLS / len(ranked), 1000, MOST_ROWS))
    cases, answers = sample.cases.take(rows), sample.answers.take(rows)
    name, losses = row_losses(probe, cases, answers)
    bins = [Bins.of(probe.columns[at], sample.cells[rows, at], most_levels=30) for at in ranked]
    codes = [each.codes(sample.cells[rows, at]) for each, at in zip(bins, ranked, strict=True)]
    capped = np.minimum(losses, np.quantile(losses, 0.98))
    capped = capped / (capped.max() or 1)
    if probe.model.meaning.target.labels:
        usual = _usual_for_closeness(probe, answers, codes[:SURROGATE_COLUMNS], capped)
    else:
        usual = _usual_for_size(probe.model.meaning, answers, capped)
    runs = [_runs(each) for each in bins]
    singles = sum(each.shape[1] for each in runs)
    tried = singles + (singles**2 - sum(each.shape[1] ** 2 for each in runs)) // 2
    rates, left = Rates(cases), np.ones(len(rows), bool)
    weak: list[Slice] = []
    harder: list[Slice] = []

    def mask(conditions: Sequence[_Condition]) -> np.ndarray:
        return np.all(
            [(each.first <= codes[each.column]) & (codes[each.column] <= each.last) for each in conditions], 0
        )

    while len(weak) + len(harder) < MOST_SLICES:
        excess = capped - usual
        excess = excess - excess[left].mean()
        # Single conditions are few, and so face a lower bar than pairs.
        bars = [-ndtri(FALSE_ALARMS / 2 / count) for count in (singles, max(tried - singles, 1))]
        alone = sorted(_best(codes, runs, excess, left, left), key=lambda found: -found[0])[:BEAM]
        found = [(height - bars[0], [condition]) for height, condition in alone]
        for _, first in alone:
            found += [
                (0.9 * height - bars[1], [first, second])
                for height, second in _best(codes, runs, excess, left & mask([first]), left)
                if second.column != first.column
            ]
        for height, conditions in sorted(found, key=lambda each: -each[0])[:10]:
            inside = left & mask(conditions)
            others, count = left & ~inside, singles if len(conditions) == 1 else tried
            ratio = (
                capped[inside].mean() / usual[inside].mean() * usual[others].mean() / (capped[others].mean() + 1e-12)
            )
            within, without = rates.of(losses, inside), rates.of(losses, others)
            is_clear = height > 0 and rates.contrast(excess, inside, others)[1] * count < FALSE_ALARMS
            if is_clear and ratio > LEAST_RATIO and within.value > LEAST_RATIO * without.value:
                break
        else:
            break
        told = tuple(
            (its.column.name, its.label(each.first, each.last, sample.cells[:, ranked[each.column]], sample.speller))
            for each in conditions
            for its in [bins[each.column]]
        )
        has_edge = probe.model.meaning.target.labels and (
            _edge(cases, losses, inside) > KEPT_EDGE * _edge(cases, losses, others)
        )
        (harder if has_edge else weak).append(
            Slice(told, rates.of(losses, mask(conditions)), rates.of(losses, ~mask(conditions)))
        )
        left &= ~inside
    return Slices(name, tried, tuple(weak), tuple(harder))


def _edge(cases: Cases, losses: np.ndarray, rows: np.ndarray) -> float:
    """The share of the log loss of the best guess for these rows that the model removes."""
    truth = cases.truth[rows]
    if truth.ndim == 2:
        shares = truth.mean(axis=0)
        guess = float(np.mean(entr(shares) + entr(1 - shares)))
    else:
        guess = float(entr(np.bincount(truth + 1) / len(truth)).sum())
    return 1 - float(losses[rows].mean()) / max(guess, 1e-9)


def _usual_for_size(meaning: Meaning, answers: Answers, losses: np.ndarray) -> np.ndarray:
    """Errors in amounts and counts grow with their size, or with its root, for any model."""
    sizes = answers.values.reshape(len(losses), -1)[:, meaning.centres[0]]
    if meaning.task is Task.MULTIOUTPUT or meaning.units[0].floor is None or not sizes.mean() > 0:
        return np.full(len(losses), losses.mean() + 1e-9)
    shapes = (np.maximum(sizes / sizes.mean(), 0.05) ** power for power in (0, 0.5, 1))
    return min((each * np.mean(losses / each) + 1e-9 for each in shapes), key=lambda usual: np.log(usual).sum())


def _usual_for_closeness(probe: Probe, answers: Answers, codes: list[np.ndarray], losses: np.ndarray) -> np.ndarray:
    """Rows near the border between classes are hard for any model, which is no weakness of this one.

    So each row's loss is set against that of rows which are as near, going by the separate effects of the columns.
    """
    scores = probe.additive(answers.values).astype(np.float32)
    rest = scores - scores.mean(axis=0)
    for each in codes * 2:
        members = (each == np.arange(each.max() + 1)[:, None]).astype(np.float32)
        rest -= (members @ rest / (members.sum(axis=1, keepdims=True) + 5))[each]
    fitted = scores - rest
    if probe.model.meaning.task is Task.MULTILABEL:
        closeness = np.exp(-np.abs(fitted)).mean(axis=1)
    else:
        closeness = np.exp(fitted - fitted.max(axis=1, keepdims=True)).sum(axis=1)
    bands = np.searchsorted(np.quantile(closeness, np.linspace(0, 1, 11)[1:-1]), closeness)
    return (np.bincount(bands, losses) / np.maximum(np.bincount(bands), 1))[bands] + 1e-9


def _runs(bins: Bins) -> np.ndarray:
    """The first and last bin of each condition on a column."""
    count = len(bins.starts)
    runs = np.array(np.triu_indices(count) if bins.is_ordered else [range(count)] * 2, np.intp)
    return np.append(runs, [[bins.gap]] * 2, axis=1)


def _best(
    codes: list[np.ndarray], runs: list[np.ndarray], excess: np.ndarray, among: np.ndarray, left: np.ndarray
) -> Iterator[tuple[float, _Condition]]:
    """For each column, the condition whose rows stand highest above the noise, and by how many deviations."""
    total, variance, rows = np.count_nonzero(left), excess[left].var() + 1e-30, np.flatnonzero(among)
    powers = [excess[rows] ** power for power in range(3)]
    for column, (its, (firsts, lasts)) in enumerate(zip(codes, runs, strict=True)):
        some = its[rows] + 1
        running = np.cumsum([np.bincount(some, each, lasts[-1] + 2) for each in powers], axis=1)
        counts, sums, squares = running[:, lasts + 1] - running[:, firsts]
        if not (fits := (counts >= FEWEST_ROWS) & (counts <= LARGEST_SHARE * total)).any():
            continue
        counts, sums, squares = counts[fits], sums[fits], squares[fits]
        noise = np.maximum(squares / counts - (sums / counts) ** 2, variance) * counts * (1 - counts / total)
        best = int((heights := sums / np.sqrt(noise)).argmax())
        yield float(heights[best]), _Condition(column, int(firsts[fits][best]), int(lasts[fits][best]))
