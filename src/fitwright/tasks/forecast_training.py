"""Fitting a forecaster: backtests, the search among global learners, and the blend with simple rules."""

import time
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401 (its BLAS must be loaded before its threads can be limited)
from threadpoolctl import threadpool_limits

from fitwright.data.spelling import listing
from fitwright.forecasting.backtests import Backtests, plan_backtests
from fitwright.forecasting.describing import Described, describe
from fitwright.forecasting.doubt import prior_doubt
from fitwright.forecasting.goal import Goal
from fitwright.forecasting.history import NOT_IN_ADVANCE, History, first_history
from fitwright.forecasting.judging import Tested, choose, evaluated
from fitwright.forecasting.mixing import prior_mix
from fitwright.forecasting.model import ForecastModel, ForecastRecord
from fitwright.forecasting.outline import Question
from fitwright.forecasting.portfolio import PORTFOLIO
from fitwright.learners.learner import Shape
from fitwright.model.blend import BATCH_SPEED
from fitwright.model.record import Entry, Evaluation, Score
from fitwright.model.run import Watcher
from fitwright.problem.problem import Budget
from fitwright.problem.target import Target
from fitwright.problem.validation import Validation
from fitwright.search.course import Course, Found
from fitwright.search.roster import check_request, known_learners
from fitwright.search.search import search
from fitwright.search.selection import Allowance
from fitwright.tasks.forecast_answers import WHOLE, Backtested, Outlook, asks_of, span_of
from fitwright.version import VERSION

RULES = "rules"  # as the only learner
LESSONS_A_SECOND, MOST_LESSONS = 2000, 3_000_000  # of a core
JUDGED_A_SECOND, FEWEST_JUDGED, MOST_JUDGED = 700, 10_000, 100_000
FOLDS, FEWEST_LESSONS, FEWEST_TESTS = 2, 300, 4
ANSWERING_SHARE = 0.15  # of the time, at most, for the learners to give the forecast itself
ROW_CELLS, MOST_CELL_SECONDS = 30, 4e-7  # a row costs as much as so many cells of history, and one at most this
LEAST_SEARCH_SECONDS = 0.5
UNTESTED = "The history is too short for a backtest, so this is a plain rule with a wide guess at its doubt."


def fit(
    data: Any, future: Any, question: Question, budget: Budget, total: str | None, started: float, watcher: Watcher
) -> tuple[Outlook, tuple[str, ...]]:
    check_request(
        replace(budget, learners=tuple(each for each in budget.learners if each != RULES)),
        known_learners((), budget.learners),
    )
    history, goal = first_history(data, future, question), Goal.of(question)
    span_of(str(total or WHOLE), history.outline.clock.is_dated)  # to refuse a bad one before the search
    notes = [*history.notes, *_left_out_notes(history)]
    for note in notes:
        watcher.note(note)
    with threadpool_limits(1, "blas"):
        outlook, later = _fit(history, goal, question, budget, started, watcher)
    for note in later:
        watcher.note(note)
    return outlook, (*notes, *later)


def _fit(
    history: History, goal: Goal, question: Question, budget: Budget, started: float, watcher: Watcher
) -> tuple[Outlook, list[str]]:
    outline, panel, threads = history.outline, history.panel, budget.cores
    work, random = budget.seconds * threads, np.random.default_rng(budget.seed)
    lessons = 0 if budget.learners == (RULES,) else int(min(LESSONS_A_SECOND * work, MOST_LESSONS))
    tests = plan_backtests(
        panel, outline, int(np.clip(JUDGED_A_SECOND * work, FEWEST_JUDGED, MOST_JUDGED)), lessons, random
    )
    (asks, order), judged = asks_of(history), np.flatnonzero(tests.is_judged)
    began = time.monotonic()
    rows = describe(panel, tests.asks if len(judged) >= FEWEST_TESTS else asks, outline, goal.level, threads)
    # The forecast itself is made last, and costs about as much for each series that it reads and each row.
    effort = [
        len(np.unique(each.series)) * panel.values.shape[1] + ROW_CELLS * len(each) for each in (asks, tests.asks)
    ]
    afterwards = min(time.monotonic() - began, MOST_CELL_SECONDS * effort[1]) * effort[0] / max(effort[1], 1)
    untested = Evaluation(0, Score(goal.name, None, None, None), {}, ())
    series = int(np.count_nonzero(~panel.is_new))
    record = ForecastRecord(
        VERSION, question, budget, series, history.rows, len(asks), 0.0, 0, untested, (), (), history.left_out
    )
    mix, doubt = prior_mix(rows), prior_doubt(goal.level)
    model = ForecastModel(outline, goal, rows.names, rows.rule_names, None, mix, doubt, record)
    backtested, notes = None, [UNTESTED]

    if len(judged) >= FEWEST_TESTS:
        whose, steps = tests.asks.of_series[judged], tests.asks.steps[judged]
        tested = Tested(
            rows.take(judged), tests.truth[judged], whose, tests.asks.views[judged], steps, tests.targets[judged]
        )
        found, unit, notes = _searched(rows, tests, goal, budget, started - afterwards, len(asks), random, watcher)
        learned = tested.rows.values_of(unit * found.scores[:, 0]) if found else None
        chosen = choose(tested, learned, goal, outline)
        estimate, by_step = evaluated(tested, chosen.fan, goal, outline)
        members = chosen.mix.members(tested.rows, learned).T
        entries = [
            Entry(
                name + " + margin" * bool(margin and "quantile" not in name),
                tested.value(goal, each),
                round(weight, 4),
                0.0,
            )
            for name, each, weight, margin in zip(
                rows.rule_names, members, chosen.mix.weights.tolist(), chosen.mix.margins, strict=False
            )
        ]
        for tried in found.tried if found else ():
            value = tested.value(goal, tested.rows.values_of(unit * tried.candidate.scaled[:, 0]))
            weight = round(tried.weight * float(chosen.mix.weights[-1]), 4)
            entries.append(Entry(tried.candidate.recipe.name, value, weight, round(tried.seconds, 2)))
        record = replace(
            record,
            origins=len(np.unique(tests.origins[judged])),
            estimate=estimate,
            leaderboard=tuple(sorted(entries, key=lambda entry: entry.value or 0)),
            steps=by_step,
        )
        model = replace(model, mix=chosen.mix, doubt=chosen.doubt)
        if found and chosen.mix.weights[-1]:
            model = replace(model, blend=found.blend, unit=unit)
        elif found:
            model = replace(
                model, mix=replace(chosen.mix, weights=chosen.mix.weights[:-1], margins=chosen.mix.margins[:-1])
            )
        if (tried_steps := int(steps.max())) < outline.horizon:
            notes.append(f"The history allowed backtests only {tried_steps:,} ahead. Later steps are untested.")
        columns = tests.asks.targets[judged]
        backtested = Backtested(whose, columns - steps, columns, chosen.fan.forecasts)

    fan = model.fan(panel, asks, threads)
    model = replace(model, record=replace(record, seconds=round(time.monotonic() - started, 2)))
    return Outlook(model, history, asks, order, fan, backtested), notes


def _searched(
    rows: Described,
    tests: Backtests,
    goal: Goal,
    budget: Budget,
    started: float,
    wanted: int,
    random: np.random.Generator,
    watcher: Watcher,
) -> tuple[Found | None, float, list[str]]:
    """The search that `fit` makes, on the backtests' folds. Its scores are in the `unit` that is also given."""
    folds = tests.folds(FOLDS, random)
    if budget.learners == (RULES,) or min(len(fold.train) for fold in folds) < FEWEST_LESSONS:
        return None, 1.0, []
    answering = min(ANSWERING_SHARE * budget.seconds, 4e-6 * wanted)
    deadline = started + 0.97 * budget.seconds - answering - 0.45 - 1.5e-5 * int(tests.is_judged.sum())
    if deadline - time.monotonic() < LEAST_SEARCH_SECONDS:
        return None, 1.0, ["There was time only for simple rules. Give more --seconds to try learners too."]

    gaps = (tests.truth - rows.anchor) / rows.scale
    masses = goal.weights(rows.noise, rows.scale) * rows.scale ** (2 if goal.level is None else 1)
    unit = float(np.average(np.abs(gaps), weights=masses)) or 1.0
    # Large series count for more, but in full they would leave a learner few examples.
    masses = np.where(tests.is_judged, masses / masses.mean(), masses**0.25 / (masses**0.25).mean())
    values = np.where(tests.is_judged, gaps / unit, np.clip(gaps / unit, -50, 50)).astype(np.float32)
    target = Target(values, weights=masses.astype(np.float32), times=tests.targets.astype(np.float64), kinks=goal.kinks)
    named = tuple(each for each in budget.learners if each != RULES)
    course = Course(
        rows.matrix,
        target,
        np.zeros(len(target), bool),
        rows.matrix.values[:0],
        Shape(len(target), len(rows.names), 1, 0.0),
        Validation(),
        0.0,
        known_learners((), named),
        replace(budget, learners=named or tuple(PORTFOLIO)),
        deadline,
        lambda trials, _: watcher.searching(trials, goal.name, None),
        folds,
        PORTFOLIO,
    )
    most = ANSWERING_SHARE * budget.seconds * budget.cores * 1e9 * BATCH_SPEED / wanted
    found = search(course, Allowance(min(most, Allowance.members), fewest_folds=1))
    return found, unit, [note for note in found.notes if not note.startswith("Stopped early")]


def _left_out_notes(history: History) -> list[str]:
    unknown = [name for name, why in history.left_out.items() if why == NOT_IN_ADVANCE]
    where = "they are not among the rows to forecast" if history.future else "no rows to forecast were given"
    told = f"Left out {listing(unknown)}: {where}. If they are known in advance, give them with --future."
    return [told.replace("they are", "it is").replace("them", "it") if len(unknown) == 1 else told] * bool(unknown)
