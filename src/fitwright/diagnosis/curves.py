"""How held-out answers compare with the truth, as curves and tables."""

from dataclasses import dataclass, replace

import numpy as np

from fitwright.diagnosis.rates import Rates
from fitwright.explanation.sample import some_rows
from fitwright.model.meaning import Meaning
from fitwright.problem import choice_metrics
from fitwright.problem.cases import Answers, Cases
from fitwright.problem.criteria import Criterion, criterion_named
from fitwright.problem.target import Task

MOST_POINTS, MOST_DOTS, MOST_LINES, MOST_CLASSES, MOST_TARGETS = 120, 700, 5, 100, 3
MOST_DEPTH, FEWEST_IN_BIN = 20, 30


@dataclass(frozen=True)
class Curve:
    name: str
    x: np.ndarray
    y: np.ndarray
    low: np.ndarray | None = None
    high: np.ndarray | None = None


@dataclass(frozen=True)
class Confusion:
    labels: tuple[str, ...]
    counts: np.ndarray  # (true, answered)


@dataclass(frozen=True)
class OfClasses:
    confusion: Confusion | None
    by_label: tuple[tuple[str, int, int, int], ...]  # each with its rows, its answers, and those that were right
    roc: tuple[Curve, ...]
    precision: tuple[Curve, ...]  # against recall
    calibration: Curve
    threshold: Curve | None  # named by its criterion
    abstaining: Curve | None  # the error rate against the share of rows answered, surest first


@dataclass(frozen=True)
class OfNumber:
    target: str
    dots: Curve  # the truth against the prediction
    misses: Curve  # the mean of truth less prediction, against the prediction
    histogram: Curve  # of those misses, with one more x than y
    coverage: Curve | None
    quantiles: Curve | None  # the share of rows below each


@dataclass(frozen=True)
class OfRanking:
    by_depth: tuple[Curve, ...]
    relevance: Curve  # against the place in the list


def binned(name: str, x: np.ndarray, values: np.ndarray, cases: Cases, most: int = 10) -> Curve:
    """The mean of `values` in stretches of `x`."""
    ordered, least, ends = np.sort(x), min(FEWEST_IN_BIN, len(x) // 2), [0]
    # Halfway between equal counts and equal widths, so that neither a crowd nor a thin tail takes all the bins.
    along = np.linspace(0, 1, len(x)) + (ordered - ordered[0]) / (ordered[-1] - ordered[0] or 1)
    for end in np.searchsorted(along, np.linspace(0, along[-1], most + 1)[1:-1]):
        ends += [end] * bool(min(end - ends[-1], len(x) - end) >= max(least, 1))
    codes, rates = np.searchsorted(ordered[ends[1:]], x, "right"), Rates(cases)
    masks = [codes == code for code in np.unique(codes)]
    means = np.array([[(rate := rates.of(values, rows)).value, rate.low, rate.high] for rows in masks])
    return Curve(name, np.array([np.average(x[rows], weights=cases.masses[rows]) for rows in masks]), *means.T)


def cells_as_rows(cases: Cases, answers: Answers) -> tuple[Cases, np.ndarray, np.ndarray]:
    """Each known label of each row as a yes-or-no case. Also their probabilities, and their places."""
    places = np.flatnonzero(np.ones(cases.truth.shape, bool) if cases.known is None else cases.known)
    places = places[some_rows(len(places), 300_000)]
    rows = places // cases.truth.shape[1]
    groups = rows if cases.groups is None else cases.groups[rows]
    flat = Cases(cases.truth.ravel()[places], cases.masses[rows], groups=groups)
    return flat, answers.values.ravel()[places], places


def of_classes(meaning: Meaning, criterion: Criterion, cases: Cases, answers: Answers) -> OfClasses:
    assert answers.choices is not None
    labels, positive, is_several = meaning.outputs, meaning.terms.positive, meaning.task is Task.MULTILABEL
    has = cases.truth > 0 if is_several else cases.truth[:, None] == np.arange(len(labels))
    given = answers.choices if is_several else answers.choices[:, None] == np.arange(len(labels))
    given = given if cases.known is None else given & cases.known
    commonest = np.argsort(-has.sum(axis=0), kind="stable")
    lines = [
        _discrimination(
            labels[at], has[:, at], answers.values[:, at], cases.of_target(at).masses if is_several else cases.masses
        )
        for at in (commonest[:MOST_LINES] if positive is None else [positive])
    ]
    confusion = abstaining = None
    if is_several:
        flat, chances, _ = cells_as_rows(cases, answers)
        calibration = binned("", chances, flat.truth > 0, flat, 20)
    else:
        shown, known = np.sort(commonest[:MOST_CLASSES]), cases.truth >= 0
        places = np.full(len(labels), len(shown))
        places[shown] = np.arange(len(shown))
        counts = np.zeros((len(shown) + 1,) * 2, np.int64)
        np.add.at(counts, (places[cases.truth[known]], places[answers.choices[known]]), 1)
        confusion = Confusion(tuple(labels[at] for at in shown), counts[:-1, :-1])
        named = answers.values.argmax(axis=1) if positive is None else np.full(len(cases), positive)
        calibration = binned("", answers.values[np.arange(len(cases)), named], cases.truth == named, cases)
        abstaining = _abstaining(cases, answers)
    counted = (has.sum(axis=0), given.sum(axis=0), (has & given).sum(axis=0))
    return OfClasses(
        confusion,
        tuple((labels[at], int(counted[0][at]), int(counted[1][at]), int(counted[2][at])) for at in commonest),
        tuple(pair[0] for pair in lines if pair),
        tuple(pair[1] for pair in lines if pair),
        calibration,
        _by_threshold(meaning, criterion, cases, answers) if is_several or positive is not None else None,
        abstaining,
    )


def _discrimination(name: str, has: np.ndarray, chances: np.ndarray, masses: np.ndarray) -> tuple[Curve, Curve] | None:
    ranks = np.unique(-chances, return_inverse=True)[1]
    hits, others = np.cumsum(np.bincount(ranks, masses * has)), np.cumsum(np.bincount(ranks, masses * ~has))
    if not (hits[-1] and others[-1]):
        return None
    recall, alarms = hits / hits[-1], others / others[-1]
    kept = np.unique(np.searchsorted(recall + alarms, np.linspace(1e-9, 2, MOST_POINTS)).clip(max=len(hits) - 1))
    roc = Curve(name, np.append(0, alarms[kept]), np.append(0, recall[kept]))
    return roc, Curve(name, recall[kept], hits[kept] / (hits + others)[kept])


def _by_threshold(meaning: Meaning, criterion: Criterion, cases: Cases, answers: Answers) -> Curve:
    """By the model's criterion if that counts decisions, and otherwise by the share of errors."""
    positive, thresholds = meaning.terms.positive, np.linspace(0.01, 0.99, 50)
    if criterion.metric.__module__ != choice_metrics.__name__:
        criterion = replace(criterion, name="error rate", metric=choice_metrics.hamming_loss)
    rows = some_rows(len(cases), 100_000 / answers.values.shape[1])
    cases, chances, values = cases.take(rows), answers.values[rows], []
    for threshold in thresholds:
        choices = chances > threshold
        choices = choices if positive is None else np.where(choices[:, positive], positive, 1 - positive)
        values.append(criterion.measure(cases, Answers(chances, None, choices)).value)
    return Curve(criterion.name, thresholds, np.array(values))


def _abstaining(cases: Cases, answers: Answers) -> Curve:
    order = np.argsort(-answers.values.max(axis=1), kind="stable")
    masses = np.cumsum(cases.masses[order])
    errors = np.cumsum((cases.masses * (answers.choices != cases.truth))[order]) / masses
    kept = np.unique(np.searchsorted(masses, np.linspace(0.1, 1, 46) * masses[-1]).clip(max=len(order) - 1))
    return Curve("", masses[kept] / masses[-1], errors[kept])


def one_number(meaning: Meaning, cases: Cases, answers: Answers, at: int) -> tuple[np.ndarray, Cases, Answers]:
    """The mask of the rows that have this target, and every row's truth and prediction of it alone."""
    values = answers.values.reshape(len(cases), -1)[:, meaning.centres[at] if meaning.centres else 0]
    bounds = None if answers.bounds is None else answers.bounds.reshape(len(cases), -1, 2)[:, at]
    one = cases.of_target(at)
    return one.masses > 0, one, Answers(values, bounds)


def of_numbers(meaning: Meaning, cases: Cases, answers: Answers) -> tuple[OfNumber, ...]:
    found = []
    for at, name in enumerate(meaning.outputs[:MOST_TARGETS]):
        known, one, its = one_number(meaning, cases, answers, at)
        if not known.any():
            continue
        one, its = one.take(known), its.take(known)
        misses, dots, coverage, quantiles = one.truth - its.values, some_rows(len(one), MOST_DOTS), None, None
        low, high = np.quantile(misses, [0.005, 0.995])
        edges = np.linspace(low, high + (high == low) * max(abs(high), 1), int(np.clip(len(one) ** 0.5, 5, 40)) + 1)
        if its.bounds is not None:
            coverage = binned("", its.values, (its.bounds[:, 0] <= one.truth) & (one.truth <= its.bounds[:, 1]), one)
        if meaning.quantiles:
            below = np.average(cases.truth[:, None] <= answers.values, axis=0, weights=cases.masses)
            quantiles = Curve("", np.array(meaning.quantiles), below)
        histogram = Curve("", edges, np.histogram(misses.clip(low, high), edges)[0])
        scatter = Curve("", its.values[dots], one.truth[dots])
        found.append(OfNumber(name, scatter, binned("", its.values, misses, one), histogram, coverage, quantiles))
    return tuple(found)


def places_in_lists(cases: Cases, answers: Answers) -> np.ndarray:
    """Of each row among those of its query, from 1."""
    assert cases.queries is not None
    order = np.lexsort((np.random.default_rng(0).random(len(cases)), -answers.values, cases.queries))
    places = np.empty(len(cases), np.intp)
    places[order] = 1 + np.arange(len(cases)) - np.searchsorted(cases.queries[order], cases.queries[order])
    return places


def of_ranking(meaning: Meaning, cases: Cases, answers: Answers) -> OfRanking:
    rows = some_rows(len(cases), 20_000, cases.queries)
    cases, answers = cases.take(rows), answers.take(rows)
    places, rates = places_in_lists(cases, answers), Rates(cases)
    depths = np.arange(1, min(places.max(), MOST_DEPTH) + 1)
    lines = (
        Curve(
            name,
            depths,
            np.array([criterion_named(f"ndcg@{k}", meaning.terms).measure(cases, its).value for k in depths]),
        )
        for name, its in (("model", answers), ("random order", Answers(np.zeros(len(cases)))))
    )
    means = np.array([[(rate := rates.of(cases.truth, places == k)).value, rate.low, rate.high] for k in depths])
    return OfRanking(tuple(lines), Curve("", depths, *means.T))
