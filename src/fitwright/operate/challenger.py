"""Training a challenger, on as much of the history as validation favours."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fitwright.data.cells import distinct
from fitwright.data.new_rows import read_new_rows
from fitwright.data.raw import DEFAULTS, RawTable
from fitwright.data.spelling import listing
from fitwright.data.table import Column, Schema
from fitwright.errors import InputError
from fitwright.evaluation.deciding import smooth_criterion
from fitwright.evaluation.noise import Clusters
from fitwright.model.model import Model
from fitwright.monitoring.history import State
from fitwright.monitoring.misses import truths_of
from fitwright.operate.folder import Folder
from fitwright.operate.prediction_log import in_form
from fitwright.operate.row_form import RowForm
from fitwright.problem.cases import Cases
from fitwright.problem.problem import Budget, Problem
from fitwright.problem.target import ONE_CLASS
from fitwright.problem.validation import Method
from fitwright.reports.progress import Progress
from fitwright.tasks import supervised
from fitwright.tasks.comparing import paired

MOST_CELLS = 20_000_000
FEWEST_ROWS, LATEST_REQUESTS = 100, 200
VALIDATION_ROWS = (50, 2000)
SHRINKING, APART, MOST_WINDOWS = 3, 1.3, 6
PROBING_SHARE = 0.3
PROBE_LEARNERS = ("boosting",)
ROWS_A_CLASS, ROWS_A_NEW_CLASS = 5, 20
_CONVENTIONS = ("decimal", "grouped", "unit", "date_order", "dotted")


@dataclass(frozen=True)
class Trained:
    model: Model
    history: int  # the rows that it could have learned from
    latest_time: float | None  # of those
    windows: list[dict[str, Any]]  # each length of history that was tried, with its score on the latest rows


def train(folder: Folder, state: State, through: int, seconds: float, threads: int | None) -> Trained:
    champion, record = folder.model(state.champion), folder.ledger.model(state.champion)
    fresh, since_champions = max(through - state.tried_through, 0), record.rows + through - record.through
    started, charter = time.monotonic(), folder.charter
    problem = replace(charter.problem, drop=tuple(dict.fromkeys([*charter.problem.drop, *_unsent(folder)])))
    budget = replace(charter.budget, seconds=seconds, threads=threads)
    rows = folder.ledger.rows(through=through, most=MOST_CELLS // len(folder.form.names)).rows
    history = _History.of(folder.form.weighable(rows), champion)
    count, windows = len(history.order), list[dict[str, Any]]()
    if count < FEWEST_ROWS:
        raise InputError(f"The store has {count} labelled rows, and a challenger needs {FEWEST_ROWS}.")

    def fit(raw: RawTable, problem: Problem, budget: Budget) -> Model:
        run, _ = supervised.fit(raw, supervised.Request(problem, budget), time.monotonic(), Progress(0, None, True))
        return run.model

    held = int(np.clip(fresh // 3, *VALIDATION_ROWS))
    lengths = _lengths(count - held, fresh - held, since_champions - held)
    if len(lengths) > 1:
        quick = replace(budget, seconds=PROBING_SHARE * seconds / len(lengths), trials=1, simple=False)
        quick = quick if budget.learners or budget.settings else replace(quick, learners=PROBE_LEARNERS)
        once = replace(charter.problem.validation, method=Method.HOLDOUT, folds=None, repeats=None)
        probe = replace(problem, validation=once)
        length, windows = _best_length(
            history, held, lengths, since_champions - held, lambda raw: fit(raw, probe, quick)
        )
        count = length + held
    left = max(seconds - (time.monotonic() - started), (1 - 2 * PROBING_SHARE) * seconds)
    model = fit(history.window(count), problem, replace(budget, seconds=left))
    if lost := [name for name in champion.meaning.outputs if name not in model.meaning.outputs]:
        raise InputError(f"The store has no rows of {listing(lost)}, which the champion predicts.")
    if not set(model.suspects) <= set(folder.form.needed):  # it may be filled in with the label
        model = replace(model, trusting=None)
    times = times_in(history.raw, champion)
    # Short of the very last, which may be a slip of the pen.
    latest = None if np.isnan(times).all() else float(np.nanquantile(times, 0.995, method="higher"))
    if sides := champion.sides:
        if sides.cutoff and sides.last_cutoff is not None:
            cutoffs = read_new_rows(Schema((sides.cutoff,)), history.raw).table.values[sides.cutoff.name]
            sides = replace(sides, last_cutoff=float(np.fmax.reduce(cutoffs, initial=sides.last_cutoff)))
        stated = replace(model.record.problem, joining=champion.record.problem.joining)
        model = replace(model, sides=sides, record=replace(model.record, problem=stated))
    return Trained(_reading_as_first(model, folder.form), len(history.order), latest, windows)


def _unsent(folder: Folder) -> list[str]:
    """Columns that labelled rows may have, but the latest requests mostly lack. A challenger could not use them."""
    form, asked = folder.form, in_form(folder.form, folder.log.latest(LATEST_REQUESTS))
    spare = {
        at: name for at, name in enumerate(form.inputs) if name not in (*form.needed, *folder.charter.problem.keep)
    }
    return [name for at, name in spare.items() if 2 * sum(row[at] is None for row in asked) > len(asked)]


def times_in(raw: RawTable, model: Model) -> np.ndarray:
    """NaN for a row without one, and for all if the problem has no time column."""
    if not (clock := model.roles.time):
        return np.full(raw.rows, np.nan)
    return read_new_rows(Schema((clock,)), raw).table.values[clock.name]


@dataclass(frozen=True)
class _History:
    raw: RawTable
    order: np.ndarray  # of the rows to learn from, oldest first
    of_classes: list[np.ndarray]  # for each class or label, its places in that order

    @classmethod
    def of(cls, raw: RawTable, champion: Model) -> _History:
        meaning, order = champion.meaning, np.argsort(times_in(raw, champion), kind="stable")  # those without one last
        if not meaning.target.labels or not raw.rows:
            return cls(raw, order, [])
        truth = meaning.read(raw, DEFAULTS)
        if meaning.task in ONE_CLASS:  # a few strange labels are likelier slips than a new class
            codes = distinct(raw.columns[meaning.target.name]).codes
            order = order[((truth >= 0) | (np.bincount(codes)[codes] >= ROWS_A_NEW_CLASS))[order]]
            places = np.argsort(truth[order], kind="stable")
            return cls(raw, order, np.split(places, np.flatnonzero(np.diff(truth[order][places])) + 1))
        marks = truths_of(meaning, Cases(truth[order]))
        return cls(raw, order, [np.flatnonzero(each == side) for each in marks.T for side in (0, 1)])

    def window(self, length: int, skipping: int = 0) -> RawTable:
        """The latest rows, before the last `skipping`. A few older ones keep every class alive."""
        stop = len(self.order) - skipping
        latest = (places[places < stop][-ROWS_A_CLASS:] for places in self.of_classes)
        return self.raw.take(np.unique(self.order[np.concatenate([np.arange(stop - length, stop), *latest])]))

    def latest(self, count: int) -> RawTable:
        return self.raw.take(np.sort(self.order[-count:]))


def _lengths(whole: int, *marked: int) -> list[int]:
    """Longest first. The `marked` ones begin where a change is likely to have, and displace others near them."""
    lengths = [whole]
    for each in (*marked[::-1], *(whole // SHRINKING**power for power in range(1, MOST_WINDOWS - 2))):
        is_apart = all(max(each, other) > APART * min(each, other) for other in lengths)
        lengths += [each] * (FEWEST_ROWS <= each < whole and is_apart)
    return sorted(lengths, reverse=True)


def _best_length(
    history: _History, held: int, lengths: list[int], proven: int, fit: Callable[[RawTable], Model]
) -> tuple[int, list[dict[str, Any]]]:
    """A shorter history must beat the best longer one by more than noise, unless it is the champion's `proven` one."""
    latest, best, chosen, tried = history.latest(held), None, lengths[0], []
    for length in lengths:
        try:
            model = fit(history.window(length, held))
            pair = paired(best or model, model, latest, DEFAULTS)
        except InputError:  # so few rows may lack something that the problem needs
            continue
        criterion, clusters = smooth_criterion(pair.referee.meaning, model.criterion), Clusters(pair.cases)
        old, new = (clusters.estimate(criterion, each) for each in (pair.first, pair.second))
        tried.append({"rows": length + held, "criterion": criterion.name, "value": new.value})
        if best is None or (new.value - old.value) * criterion.sign > (length != proven) * (new - old).margin:
            best, chosen = model, length
    return chosen, tried


def _reading_as_first(model: Model, form: RowForm) -> Model:
    """It learned from typed cells, and must read "1.234,5 €" and "01/02/2024" as the first model did."""
    first = {column.name: column for column in (*form.columns, *(target.column for target in form.targets))}

    def alike(column: Column) -> Column:
        known = first.get(column.name, column)
        return (
            replace(column, **{name: getattr(known, name) for name in _CONVENTIONS})
            if known.kind is column.kind
            else column
        )

    roles, meaning = model.roles, model.meaning
    return replace(
        model,
        spared=tuple(name for name in model.schema.names if name not in form.needed),
        schema=Schema(tuple(map(alike, model.schema.columns))),
        meaning=replace(meaning, targets=tuple(replace(each, column=alike(each.column)) for each in meaning.targets)),
        roles=replace(
            roles,
            weight=roles.weight and alike(roles.weight),
            time=roles.time and alike(roles.time),
            amounts=tuple(map(alike, roles.amounts)),
        ),
    )
